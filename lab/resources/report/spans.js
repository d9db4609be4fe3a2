// The mistake browser. The address holds the state, and the menus and the list are both drawn from it.
const PAGE_SIZE = 50, NONE = -1;
const MARKS = { "correct": "", "wrong span": "↔", "wrong type": "≠", "missed": "−", "spurious": "+" };
const form = document.querySelector("form"), fields = form.elements;
const runs = data.runs.map((run, number) => ({ ...run, number }));
const systems = data.systems.map((name, number) => ({
  name,
  letter: data.systems.length > 1 ? String.fromCodePoint(65 + number % 26) + (number >= 26 ? Math.floor(number / 26) : "") : "",
  runs: runs.filter(run => run.system === number),
}));
const hasSeeds = systems.some(system => system.runs.length > 1);
const titleOf = system => system.letter ? `${system.letter}: ${system.name}` : system.name;
// What a run can be set against: another system or, where there is none, another seed.
const rivals = systems.length > 1 ? systems : runs.map(run => ({ name: `seed ${run.seed}`, runs: [run] }));
const CHANGES = rivals.length > 1 ? ["fixed", "broke"] : [];
const ids = new Set(data.sentences.map(sentence => sentence.document));
const distinct = values => [...new Set(values)];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const MENUS = {
  run: systems.map((system, number) => [number, titleOf(system)]),
  against: rivals.map((rival, number) => [number, titleOf(rival)]),
  seed: [["", "all, summed"], ...distinct(runs.map(run => run.seed)).sort((a, b) => a - b).map(seed => [seed, seed])],
  show: [["mistake", "any mistake"], ["anything", "anything"], ...[...data.kinds, ...CHANGES].map(kind => [kind, kind])],
  type: [["", "any"], ...distinct(data.sentences.flatMap(sentence => sentence.mentions.map(([type]) => type))).sort().map(type => [type, type])],
};
const DEFAULTS = { run: "0", against: rivals.length > 1 ? "1" : "0", seed: "", show: "mistake", type: "", document: "", text: "", page: "1" };

// The address

function readState() {
  const given = new URLSearchParams(location.hash.slice(1)), state = { ...DEFAULTS };
  for (const [name, value] of given) {
    if (Object.hasOwn(DEFAULTS, name) && (MENUS[name]?.some(([known]) => String(known) === value) ?? true)) state[name] = value;
  }
  return state;
}

function addressOf(state) {
  const changed = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  return `${location.href.split("#")[0]}#${new URLSearchParams(changed)}`;
}

let typedIn = null; // one entry in the history serves for all the letters typed into a field

function go(changes, field = null) {
  const before = readState(), state = { ...before, page: "1", ...changes };
  if (systems.length > 1 && state.run === state.against) { // a run can't be set against itself
    state["run" in changes ? "against" : "run"] = "run" in changes ? before.run : before.against;
  }
  history[field && field === typedIn ? "replaceState" : "pushState"](null, "", addressOf(state));
  typedIn = field;
  draw();
}

// Counting. An outcome is [kind, gold mention, predicted mention].

function withSeed(system, seed) {
  return system.runs.filter(run => seed === "" || system.runs.length === 1 || String(run.seed) === seed);
}

// The mistakes of `worse` that `better` doesn't make, among the types that both ask.
function mended(sentence, worse, better) {
  const theirs = sentence.outcomes[better.number];
  if (!theirs) return [];
  const found = new Set(theirs.filter(([kind]) => data.kinds[kind] === "correct").map(([, gold]) => gold));
  const predicted = new Set(theirs.map(outcome => outcome[2]));
  const asks = mention => !better.types.length || better.types.includes(sentence.mentions[mention][0]);
  return (sentence.outcomes[worse.number] ?? []).filter(([kind, gold, guess]) =>
    gold === NONE ? !predicted.has(guess) && asks(guess) : data.kinds[kind] !== "correct" && found.has(gold));
}

function outcomesOf(sentence, run, show, state) {
  let outcomes;
  if (CHANGES.includes(show)) {
    outcomes = withSeed(rivals[state.against], String(run.seed))
      .flatMap(rival => show === "fixed" ? mended(sentence, rival, run) : mended(sentence, run, rival));
  } else {
    outcomes = (sentence.outcomes[run.number] ?? []).filter(([kind]) =>
      show === "anything" || (show === "mistake" ? data.kinds[kind] !== "correct" : data.kinds[kind] === show));
  }
  return outcomes.filter(([, ...both]) => !state.type || both.some(mention => sentence.mentions[mention]?.[0] === state.type));
}

function wanted(sentence, system, show, state) {
  return withSeed(system, state.seed).flatMap(run => outcomesOf(sentence, run, show, state));
}

function searched(state) {
  const id = state.document, text = state.text.normalize().toLowerCase();
  return data.sentences.filter(sentence =>
    (ids.has(id) ? sentence.document === id : sentence.document.includes(id.trim()))
    && (!text || sentence.text.normalize().toLowerCase().includes(text)));
}

// Drawing. Users' texts enter the page only as text nodes.

function element(tag, className = "", children = [], row = 0) {
  const made = Object.assign(document.createElement(tag), className && { className });
  for (const child of children) made.append(child);
  if (row) made.style.gridRow = row;
  return made;
}

function drawCounts(sentences, state) {
  const columns = [...data.kinds, ...CHANGES];
  const heading = kind => kind in MARKS ? element("i", kind.replace(" ", "-"), [`${MARKS[kind]} ${kind}`]) : kind;
  const count = (system, kind) => CHANGES.includes(kind) && system === rivals[state.against] ? "–"
    : sentences.reduce((sum, sentence) => sum + wanted(sentence, system, kind, state).length, 0).toLocaleString("en");
  document.getElementById("counts").replaceChildren(
    element("thead", "", [element("tr", "", [element("th", "", ["Run"]), ...columns.map(kind => element("th", "number", [heading(kind)]))])]),
    element("tbody", "", systems.map(system => element("tr", "", [
      element("td", "text", [titleOf(system)]), ...columns.map(kind => element("td", "number", [count(system, kind)])),
    ]))),
  );
}

// Gives each bar the first layer that has room for it, the outermost first, and tells how many that takes.
function stack(bars) {
  const ends = [];
  for (const bar of bars.sort((a, b) => a.start - b.start || b.end - a.end)) {
    bar.layer = ends.findIndex(end => end <= bar.start);
    if (bar.layer < 0) bar.layer = ends.length;
    ends[bar.layer] = bar.end;
  }
  return Math.max(1, ends.length);
}

// The bars of the gold and of each run, the names at the left, and the heights of the grid's rows.
function layOut(sentence, state) {
  const bar = (mention, kind) => {
    const [type, ...spans] = sentence.mentions[mention];
    return { mention, kind, spans, label: (MARKS[kind] ?? "") + type, start: spans[0][0], end: Math.max(...spans.map(span => span[1])) };
  };
  const others = systems.length === 1 && CHANGES.includes(state.show) ? rivals[state.against].runs : [];
  const shown = distinct([...systems.flatMap(system => withSeed(system, state.seed)), ...others]).filter(run => sentence.outcomes[run.number]);
  const gold = distinct(shown.flatMap(run => sentence.outcomes[run.number].map(outcome => outcome[1])));
  let bars = gold.filter(mention => mention !== NONE).map(mention => bar(mention, "gold"));
  const heights = Array(stack(bars)).fill("1rem"), names = [];
  for (const placed of bars) placed.row = heights.length - placed.layer;
  const textRow = heights.push("auto"), rules = [];
  for (const run of shown) {
    if (run !== shown[0]) rules.push(heights.push(".4rem"));
    const own = sentence.outcomes[run.number].map(([kind, gold, guess]) => ({ ...bar(guess === NONE ? gold : guess, data.kinds[kind]), gold }));
    const layers = stack(own);
    const name = [systems[run.system].letter, hasSeeds ? `seed ${run.seed}` : ""].join(" ").trim();
    for (const placed of own) Object.assign(placed, { name, row: heights.length + 1 + placed.layer });
    names.push([name, heights.length + 1]);
    heights.push(...Array(layers).fill("1rem"));
    bars = bars.concat(own);
  }
  return { bars, names, heights, textRow, rules };
}

function drawSentence([sentence, outcomes], state) {
  const { bars, names, heights, textRow, rules } = layOut(sentence, state);
  const letters = [...sentence.text]; // offsets count code points
  const cuts = new Set([0, letters.length, ...bars.flatMap(bar => bar.spans.flat())]);
  letters.forEach((letter, place) => /\s/.test(letter) && cuts.add(place + 1));
  const borders = [...cuts].sort((a, b) => a - b), placeOf = new Map(borders.map((border, place) => [border, place]));
  const stretches = borders.slice(1).map((end, place) => element("span", "stretch", [
    element("q", "", [letters.slice(borders[place], end).join("").replace(/\s/g, " ")], textRow),
    ...rules.map(row => element("hr", "", [], row)),
  ]));
  const isNarrowed = state.type || !["mistake", "anything"].includes(state.show);
  const asked = new Set(outcomes.flatMap(([, ...both]) => both).filter(mention => mention !== NONE));
  for (const bar of bars) {
    const look = bar.kind.replace(" ", "-") + (isNarrowed && !asked.has(bar.mention) && !asked.has(bar.gold) ? " aside" : "");
    for (const [start, end] of bar.spans) {
      for (let place = placeOf.get(start); borders[place] < end; place++) {
        const label = borders[place] === bar.start ? [bar.label] : [];
        const part = element("i", look + (borders[place + 1] === bar.end ? " end" : ""), label, bar.row);
        stretches[place].append(Object.assign(part, { title: `${bar.name ?? ""} ${bar.kind}`.trim() }));
      }
    }
  }
  const margin = element("span", "stretch", [element("q", "", [" "], textRow), ...names.map(([name, row]) => element("b", "", [name], row))]);
  const text = Object.assign(element("p", "", [margin, ...stretches]), { dir: "auto" });
  text.style.setProperty("--rows", heights.join(" "));
  const link = element("a", "", [`Document ${sentence.document}`]);
  link.href = addressOf({ ...state, document: sentence.document, show: "anything", type: "", text: "", page: "1" });
  return element("article", "", [link, text]);
}

function draw() {
  const state = readState(), sentences = searched(state);
  for (const name in DEFAULTS) if (fields[name] && fields[name].value !== state[name]) fields[name].value = state[name];
  const listed = sentences.map(sentence => [sentence, wanted(sentence, systems[state.run], state.show, state)])
    .filter(([, outcomes]) => outcomes.length || (state.show === "anything" && !state.type));
  const mentions = listed.reduce((sum, [, outcomes]) => sum + outcomes.length, 0);
  fields.shown.value = state.document && !searched({ ...state, text: "" }).length ? "No document has this id"
    : `${counted(mentions, "mention")} in ${counted(listed.length, "sentence")}`;
  drawCounts(sentences, state);

  const pages = Math.max(1, Math.ceil(listed.length / PAGE_SIZE)), page = Math.min(Math.max(parseInt(state.page) || 1, 1), pages);
  const articles = listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(entry => drawSentence(entry, state));
  document.getElementById("sentences").replaceChildren(...articles);
  document.querySelector("nav").hidden = pages === 1;
  document.getElementById("place").textContent = `Page ${page} of ${pages}`;
  for (const [id, other] of [["previous", page - 1], ["next", page + 1]]) {
    const turn = () => { go({ page: String(other) }); scrollTo(0, 0); };
    Object.assign(document.getElementById(id), { disabled: other < 1 || other > pages, onclick: turn });
  }
}

for (const [name, options] of Object.entries(MENUS)) {
  for (const [value, text] of options) fields[name].add(new Option(text, value));
}
fields.run.parentNode.hidden = systems.length === 1;
fields.seed.parentNode.hidden = !hasSeeds;
fields.against.parentNode.hidden = document.getElementById("fixing").hidden = !CHANGES.length;
form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("input", ({ target }) => go({ [target.name]: target.value }, target.name in MENUS ? null : target.name));
addEventListener("popstate", () => { typedIn = null; draw(); });
addEventListener("pageshow", draw); // which comes after a browser has put back what it remembers of a form
