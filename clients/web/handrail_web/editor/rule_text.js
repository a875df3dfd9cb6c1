// The rules as text, with the mistake shown under its line. Tab leaves the field, as it does elsewhere.
import * as CM from "nicegui-codemirror";

const KEYWORDS =
  /^(language|features|actions|combine|vote|first|let|if|then|weight|override|never|off|else|abstain|example|ruleset|end|and|or|not|in|is|missing|true)$/;

const language = CM.StreamLanguage.define({
  token(stream) {
    if (stream.match(/#.*/)) return "comment";
    if (stream.match(/"(\\.|[^"\\])*"?/)) return "string";
    if (stream.match(/\d[\d.]*(e[-+]?\d+)?/i)) return "number";
    if (stream.match(/[\p{L}\p{N}_]+/u)) return KEYWORDS.test(stream.current()) ? "keyword" : null;
    stream.next();
    return null;
  },
});

class Message extends CM.WidgetType {
  constructor(text) {
    super();
    this.text = text;
  }
  toDOM() {
    return Object.assign(document.createElement("p"), { className: "notice problem", role: "alert", textContent: this.text });
  }
}

const marking = CM.StateEffect.define();
const marks = CM.StateField.define({
  create: () => CM.Decoration.none,
  update: (shown, { effects, changes }) => effects.find((each) => each.is(marking))?.value ?? shown.map(changes),
  provide: (field) => CM.EditorView.decorations.from(field),
});

export class RuleText {
  constructor(parent, doc, onChange) {
    const extensions = [
      CM.basicSetup,
      language,
      marks,
      CM.EditorView.lineWrapping,
      CM.EditorView.contentAttributes.of({ "aria-label": "The rules as text" }),
      CM.EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ];
    this.view = new CM.EditorView({ parent, doc, extensions });
    this.marked = false;
  }

  get doc() {
    return this.view.state.doc;
  }

  get() {
    return this.doc.toString();
  }

  set(text) {
    this.view.dispatch({ changes: { from: 0, to: this.doc.length, insert: text } });
  }

  replace(lines) {
    const changes = lines.map(([number, insert]) => ({ from: this.doc.line(number).from, to: this.doc.line(number).to, insert }));
    this.view.dispatch({ changes });
  }

  insert(after, line) {
    const changes = after ? { from: this.doc.line(after).to, insert: `\n${line}` } : { from: 0, insert: `${line}\n` };
    this.view.dispatch({ changes, annotations: CM.isolateHistory.of("full") });
  }

  remove(number) {
    const { from, to } = this.doc.line(number);
    const changes = { from, to: Math.min(to + 1, this.doc.length) };
    this.view.dispatch({ changes, annotations: CM.isolateHistory.of("full") });
  }

  undo() {
    CM.undo(this.view);
  }

  redo() {
    CM.redo(this.view);
  }

  reveal(number) {
    const anchor = this.doc.line(Math.min(number, this.doc.lines)).from;
    this.view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.view.focus();
  }

  mark(mistake) {
    if (!mistake && !this.marked) return;
    this.marked = !!mistake;
    const ranges = [];
    if (mistake) {
      const line = this.doc.line(Math.min(mistake.line, this.doc.lines));
      const from = line.from + [...line.text].slice(0, mistake.column - 1).join("").length;
      const length = /^\S*/.exec(this.doc.sliceString(from, line.to))[0].length;
      if (length) ranges.push(CM.Decoration.mark({ class: "mistaken" }).range(from, from + length));
      ranges.push(CM.Decoration.widget({ widget: new Message(mistake.problem), block: true, side: 1 }).range(line.to));
    }
    this.view.dispatch({ effects: marking.of(CM.Decoration.set(ranges, true)) });
  }
}
