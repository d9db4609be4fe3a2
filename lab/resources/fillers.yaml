# Model-written phrases that say nothing of any type. English serves the languages that have none, as it does
# for templates. The first pads the length-matched control, and only the others pad a trunk's wordings.
en: [and so on, as it were, in any case, more or less, that is to say, at any rate, by the way, all in all, so to speak, one way or another, if you will, for that matter]
ru: [и так далее, как бы то ни было, в общем, иначе говоря, в том числе, между прочим, в любом случае, более или менее, то есть, как правило, тем не менее, кроме того]
th: [และ อื่น ๆ, อย่างไรก็ตาม, กล่าวคือ, โดยทั่วไป, ไม่มากก็น้อย, นอกจากนี้, ในทุกกรณี, อย่างที่ว่า]
