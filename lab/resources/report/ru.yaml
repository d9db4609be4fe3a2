# The Russian for each phrase of a table, figure or caption. Model-written.

# Scores
"{split} {score}": "{score} ({split})"
micro F1: микро-F1
macro F1: макро-F1
general macro F1: общая макро-F1
few-shot macro F1: макро-F1 редких типов
macro AP: макро-AP
general macro AP: общая макро-AP
few-shot macro AP: макро-AP редких типов
average precision: средней точности
recall: полноте
Precision: Точность
Recall: Полнота
General: Общая задача
Few-shot: Редкие типы
Macro: Макро
Micro: Микро
Dev macro F1: Макро-F1 (dev)

# Headings
Setting: Настройка
System: Система
Source: Источник
Rank: Место
Seeds: Запуски
95% low: Нижняя граница
95% high: Верхняя граница
Gap to best: Отрыв от лучшей
Gap low: Отрыв, нижняя
Gap high: Отрыв, верхняя
Adjusted p: p с поправкой
Verdict: Вывод
Wording: Формулировка
Control: Контроль
Length: Длина
Types won: Побед по типам
Change: Изменение
Pairs: Пары
Points: Пункты
Type: Тип
Types: Типы
Group: Группа
Train: Обучение
Dev: Валидация
Test: Тест
Train mentions: Упоминаний в train
Dev mentions: Упоминаний в dev
Test mentions: Упоминаний в test
Mentions: Упоминания
Count: Число
Terms: Термины
"% of tokens": "% токенов"
"% of mentions": "% упоминаний"
Gold mentions: Эталонные упоминания
Gold type: Эталонный тип
Gold: Эталон
Predicted: Предсказано
Found: Найдено
Not found: Не найдено
Error rate: Доля ошибок
Entropy in train: Энтропия в train
Outcome: Исход
Scored on: Оценка по
Depth: Глубина
Words: Слова
F1 with the shared wording: F1 с общей формулировкой
Highest wording: Лучшая формулировка
Its F1: Её F1
Choice: Выбор
Run: Запуск
Role: Роль
Fold: Блок

# Cells and legends
this study: эта работа
quoted: из статьи
control: контроль
diagnostic: диагностика
best on dev: лучшая на dev
best on test: лучшая на test
not told apart: не отличается
worse: хуже
better: лучше
worse on this seed: хуже в этом запуске
better on this seed: лучше в этом запуске
best: лучшая
tied: не отличается
surely worse: значимо хуже
surely better: значимо лучше
differs on this seed: отличается в этом запуске
significant: значимо
may be chance: может быть случайным
mean and 95% interval: среднее и 95% интервал
one seed: один запуск
"{first} against {second}": "{first} против {second}"
few-shot: редкий
general: частый
All types: Все типы
all: все
with a term: с термином
without a term: без термина
seen: есть в train
unseen: нет в train
with a term, unseen: с термином, нет в train
without a term, unseen: без термина, нет в train
correct: верно
wrong span: неверные границы
wrong type: неверный тип
missed: пропущено
spurious: лишнее
(none): (нет)
head: голова
body: середина
tail: хвост
fine types: точным типам
coarse types: группам типов
spans alone: границам
one type: один тип
under 0.33: до 0.33
0.33 to 0.66: от 0.33 до 0.66
0.66 and over: от 0.66
not in train: нет в train
"depth {name}": "глубина {name}"
"words: {name}": "слов: {name}"
"entropy: {name}": "энтропия: {name}"
keep: оставить
"keep: no clear lead": "оставить: нет явного преимущества"
change: заменить
trunk: основа
teacher: учитель
complete: завершено
pruned: остановлено
finalist: финалист
overlapping: перекрытие
succession: следование
No mention was found: Упоминаний не найдено

# Axes
Mean: Среднее
Gap to the best: Отрыв от лучшей
Terms in the question, N: Терминов в вопросе, N
Mentions of each few-shot type, k: Упоминаний редкого типа, k
Trial: Испытание
Importance, %: Важность, %
Epoch: Эпоха
Training loss: Функция потерь
Training mentions: Упоминаний в train
Not found, %: Не найдено, %
Predicted, % of the row: Предсказано, % строки
Text: Текст
"Question for {type}": "Вопрос для {type}"
Layer: Слой
Head: Голова
Before fine-tuning: До дообучения
After fine-tuning: После дообучения
Mentions − other words, points: Упоминания − прочие слова, пункты

# The names in the ready specifications
Keyword: Ключевое слово
Definition: Определение
2 examples: 2 примера
5 examples: 5 примеров
10 examples: 10 примеров
2 components: 2 компонента
5 components: 5 компонентов
10 components: 10 компонентов
Definition + 2 examples: Определение + 2 примера
Definition + 5 examples: Определение + 5 примеров
Definition + 10 examples: Определение + 10 примеров

# The protocol
Exact match in percent; settings are chosen on dev.: Точное совпадение, в процентах; настройки выбраны на dev.
"Seeds: {seeds}.": "Число запусков: {seeds}."
"Encoder: {names}.": "Кодировщик: {names}."
"Protocol: {protocol}.": "Протокол: {protocol}."
"(in {count} of {total} settings)": "(в {count} из {total} настроек)"
training on the whole train split: обучение на всей обучающей выборке
"the types form {folds} folds, each of which is few-shot in turn":
  "типы разбиты на блоки ({folds}), каждый из которых по очереди считается редким"
a trunk learns the frequent types once, and the seeds vary only its adaptation:
  основа один раз обучена на частых типах, а запуски различаются только её дообучением
only the few-shot types are asked and scored: ищутся и оцениваются только редкие типы
only some of the types are asked and scored: ищется и оценивается только часть типов
"train keeps k = {shots} mentions of each few-shot type, drawn anew for each seed":
  "число упоминаний каждого редкого типа в train k = {shots}, они выбираются заново в каждом запуске"
dev is cut to the same budget: dev сокращена так же
thresholds are tuned on dev, each dev document's on the others:
  пороги подобраны на dev, для каждого её документа — по остальным
"train is limited to {train_documents} documents": "число документов в train ограничено ({train_documents})"
"dev is limited to {dev_documents} documents": "число документов в dev ограничено ({dev_documents})"
runs start from a model that was trained earlier: запуски начинаются с ранее обученной модели
train is joined by extra corpora: к train добавлены другие корпуса

# Captions
Continued.: Продолжение.
Mean ± standard deviation over seeds.: Среднее ± стандартное отклонение по запускам.
The best is in bold.: Лучшее значение выделено жирным.
"† marks a score significantly below that of dev's best (p < 0.05, corrected).":
  "† — значимо ниже, чем у лучшей на dev настройки (p < 0.05 с поправкой)."
? "Settings are tested in groups, by shots or variant. † marks a score significantly below its group's best on dev, or a group's best below the overall best (p < 0.05, corrected)."
: "Настройки сравниваются в группах по числу примеров или варианту. † — значимо ниже лучшей на dev в своей группе, а для лучшей в группе — ниже лучшей из всех (p < 0.05 с поправкой)."
Scores of every setting.: Результаты всех настроек.
The search's best settings, trained again on fresh seeds.: Лучшие настройки поиска, обученные заново в новых запусках.
"The Pareto front on dev: no setting beats one of these on both objectives.":
  "Фронт Парето на dev: ни одна настройка не превосходит эти сразу по обеим метрикам."
"Precision (P), recall (R) and F1 on {split}.": "Точность (P), полнота (R) и F1 на {split}."
Quoted rows come from their papers, and are on test.:
  Результаты из статей получены на test.
They don't compare with scores on dev.: С результатами на dev они несопоставимы.
Published scores on test, from full training, for reference only.:
  Опубликованные результаты на test при полном обучении, только для справки.
"{score}, and each setting's gap to dev's best with its 95% interval.":
  "{score} и отрыв каждой настройки от лучшей на dev с 95% интервалом."
"{score} and the gap to dev's best, with 95% intervals and corrected p-values.":
  "{score} и отрыв от лучшей на dev настройки с 95% интервалами и p с поправкой."
The wordings, their mean length in the encoder's pieces, and the types on which each is highest.:
  Формулировки, их средняя длина в токенах кодировщика и число типов, на которых каждая лучше всех.
"{score}: each control's own wording minus the control.": "{score}: исходная формулировка минус её контроль."
"{score} of each wording and of the controls.": "{score} для каждой формулировки и для контролей."
"{score}: the effect of each searched factor, with its 95% interval.": "{score}: эффект каждого фактора с 95% интервалом."
? "{first} minus {second} in {measure} on the same {split} mentions, by whether they contain a question's term and whether train has them, with 95% intervals."
: "Разность {first} и {second} по {measure} на одних и тех же упоминаниях {split}, в зависимости от того, есть ли в них термин вопроса и встречались ли они в train, с 95% интервалами."
"{score} by type: {first} minus {second}.": "{score} по типам: {first} минус {second}."
"{score} against {letter}.": "{score} в зависимости от {letter}."
Bands are ± one standard deviation over seeds.: Полосы — ± одно стандартное отклонение по запускам.
A line without marks doesn't depend on it.: Линия без маркеров от него не зависит.
"{score} by type and setting.": "{score} по типам и настройкам."
In brackets are the numbers of mentions.: В скобках — число упоминаний.
"* marks a few-shot type.": "* — редкий тип."
"Precision against recall on {split}, averaged over types and seeds. Marks show the thresholds.":
  "Точность и полнота на {split}, усреднённые по типам и запускам. Маркерами отмечены пороги."
The trials in the order that TPE proposed them, and the best so far.:
  Испытания в порядке, предложенном TPE, и лучший результат к каждому из них.
How the variation in the dev score divides among the searched settings, by fANOVA.:
  Вклад каждого параметра в разброс результата на dev по fANOVA.
"{score} of each wording under both variants. Spearman's ρ is {correlation}.":
  "{score} каждой формулировки в обоих вариантах. Коэффициент Спирмена ρ = {correlation}."
"Each type's F1 on all of dev, which flatters the highest. The shared wording is {wording}.":
  "F1 каждого типа на всей dev, что завышает лучшее значение. Общая формулировка — {wording}."
Recall by whether a mention has a word of its question, and whether train has its lemmas and type.:
  Полнота в зависимости от того, есть ли в упоминании слово из вопроса и есть ли в train те же леммы с тем же типом.
"The percentage of each type's {split} mentions that contain a term of its question.":
  "Процент упоминаний каждого типа в {split}, содержащих термин его вопроса."
"Each type's most frequent components in train, and the first N's share of its {split} mentions.":
  "Самые частые компоненты каждого типа в train и доля первых N из них в его упоминаниях в {split}."
"For {setting} on {split}.": "Для {setting} на {split}."
Counts are sums over its seeds.: Числа просуммированы по запускам.
What became of the gold and the predicted mentions.: Что стало с эталонными и предсказанными упоминаниями.
What makes a mention hard. In brackets are the numbers of gold mentions.:
  Что затрудняет поиск упоминания. В скобках — число эталонных упоминаний.
The most frequent gold types against the types predicted for the same span.:
  Самые частые эталонные типы и типы, предсказанные для тех же границ.
The outcomes, as counts.: Число исходов каждого вида.
Micro scores for the types that make up the first 80%, the next 15% and the last 5% of train.:
  Микроусреднённые оценки для типов, составляющих первые 80%, следующие 15% и последние 5% train.
The same predictions under less exact types.: Те же предсказания при менее точных типах.
Gold mentions not found, by the normalised entropy of their text's types in train.:
  Ненайденные упоминания по нормированной энтропии типов их текста в train.
Scores by depth. A span that no gold mention encloses has depth 1.:
  Оценки по глубине вложенности. У упоминания, не вложенного в эталонное, глубина 1.
Scores by length in words.: Оценки по длине в словах.
The confusion matrix, as counts. Columns are the predicted types.: Матрица ошибок. В столбцах — предсказанные типы.
"A sentence's attention to the question, for {setting}.": "Внимание предложения к вопросу для {setting}."
"How much more attention gold mentions give to the question than other words do, for {setting}.":
  "Насколько больше внимания вопросу уделяют эталонные упоминания, чем прочие слова, для {setting}."
"The graph of a sentence's words that {setting} reads.": "Граф слов предложения, который читает {setting}."
"The fragments and relations that {setting} predicts.": "Фрагменты и связи, которые предсказывает {setting}."
The runs that the settings needed first, each scored on its own types and dev set.:
  Запуски, от которых зависят настройки; каждый оценён на своих типах и своей dev.
"The dev score and the loss by epoch: the mean over a setting's runs, and their range.":
  "Результат на dev и функция потерь по эпохам: среднее по запускам и их размах."
Mentions by type and split.: Упоминания по типам и выборкам.
Training mentions by type. Head, body and tail hold about 80%, 15% and 5% of them.:
  Упоминания в train по типам. На голову, середину и хвост приходится около 80%, 15% и 5%.
"As read by the first run of {setting}.": "По данным первого запуска {setting}."
The question for each type.: Вопрос для каждого типа.
Attention per piece, %: Внимание на подслово, %
the model's answers: ответы модели
gold mentions: эталонные упоминания
the model finds nothing: модель ничего не находит
The reader's own attention: Собственное внимание модели
All layers: Все слои
all heads: все головы
"head {numbers}": "голова {numbers}"
"heads {numbers}": "головы {numbers}"
nearly even: почти равномерно
(nothing): (ничего)
Removed: Убрано
"Confidence as {type}, %, shaded by its change": "Уверенность для {type}, %; цвет — её изменение"
"Change in average precision of {type}, points": "Изменение средней точности для {type}, пункты"
The heads are those in which mentions stand out most on dev.: Показаны головы, в которых упоминания сильнее всего выделяются на dev.
"The answers in one sentence when a word is removed from the question, for {setting}.":
  "Ответы в одном предложении, когда из вопроса убрано одно слово, для {setting}."
"What removing each word of the question costs on {count} dev sentences, for {setting}.":
  "Цена удаления каждого слова вопроса для {setting} (предложений из dev: {count})."
