// The rules as rows and as text. The text is the one truth: a row's edit rewrites that row's line and
// nothing else, and the server answers each text with its rows, its figures or its mistake.
import RuleRow from "rule_row";
import { RuleText } from "rule_text";

const withComment = (code, comment) => (comment.trim() ? `${code}  # ${comment.trimEnd()}` : code);

function conditionText({ subject, operator, other, labels }) {
  if (!operator.endsWith("in")) return [subject, operator, /^[<>=!]/.test(operator) && other].filter(Boolean).join(" ");
  if (labels.length > 1) return `${subject} ${operator} (${labels.join(", ")})`;
  return `${subject} ${operator === "in" ? "==" : "!="} ${labels[0]}`;
}

function ruleText({ enabled, kind, conditions, join, action, weight, comment }) {
  const start = (enabled ? "" : "off ") + (kind === "override" ? "override " : "");
  const condition = conditions.map(conditionText).join(` ${join} `) || (conditions.length ? "" : "true");
  const end = kind === "advise" && weight !== "1" ? ` weight ${weight}` : "";
  return withComment(`${start}if ${condition} ${kind === "never" ? "never" : "then"} ${action}${end}`, comment);
}

export default {
  components: { RuleRow },
  props: { source: String, shelf: String },
  emits: ["text", "save"],
  provide() {
    return { editor: this };
  },
  data: () => ({ view: "rows", sheet: null, inStep: false, tooMany: false, mistake: null, figures: {}, restored: false, edited: false }),
  template: `
    <section class="card rule-editor" aria-label="The rules">
      <div class="line bar">
        <div class="switcher" role="group" aria-label="Show the rules as">
          <button type="button" :aria-pressed="view === 'rows'" :disabled="tooMany" @click="view = 'rows'">Rows</button>
          <button type="button" :aria-pressed="view === 'text'" @click="view = 'text'">Text</button>
        </div>
        <span class="quiet" role="status">{{ restored ? "Your unsaved changes were restored." : edited ? "Unsaved changes" : "" }}</span>
        <div class="line end">
          <button type="button" class="plain" @click="text.undo()">Undo</button>
          <button type="button" class="plain" @click="text.redo()">Redo</button>
          <button type="button" class="plain" :disabled="!edited" @click="text.set(original)">Discard changes</button>
        </div>
      </div>
      <div v-show="view === 'rows'" class="rows" ref="rows">
        <p v-if="mistake && !shownInRow" class="notice problem" role="alert">
          Line {{ mistake.line }}: {{ mistake.problem }}
          <button type="button" class="plain" @click="reveal(mistake.line, 'text')">Mend it in the text</button>
        </p>
        <div v-if="sheet" :inert="!inStep" :class="{ stale: !inStep && mistake }">
          <label class="line setting">When several rules apply,
            <select v-model="sheet.combine.value" @change="rewriteSetting('combine', sheet.combine, sheet.head)">
              <option value="vote">their weights are added, and the heaviest action wins</option>
              <option value="first">the first one decides</option>
            </select>
          </label>
          <rule-row v-for="row in sheet.rows" :key="row.key" :row="row" />
          <p v-if="!sheet.rows.length" class="quiet setting">There are no rules yet.</p>
          <div class="line setting">
            <button type="button" class="button" ref="add" @click="add">Add a rule</button>
            <label class="line end">When no rule applies,
              <select v-model="sheet.otherwise.value" @change="rewriteSetting('else', sheet.otherwise, sheet.body)">
                <option value="abstain">give no advice</option>
                <option v-for="action in sheet.actions" :value="action.text">{{ action.label }}</option>
              </select>
            </label>
          </div>
        </div>
      </div>
      <div v-show="view === 'text'" class="text" ref="text"></div>
    </section>`,
  computed: {
    shownInRow() {
      return this.inStep && this.sheet.rows.some((row) => row.line === this.mistake.line);
    },
  },
  watch: { view: "catchUp" },
  mounted() {
    this.turn = this.keys = 0;
    this.original = this.source.replaceAll("\r\n", "\n");
    const kept = localStorage.getItem(this.shelf);
    this.text = new RuleText(this.$refs.text, kept ?? this.original, () => this.changed());
    this.changed();
    this.restored = this.edited;
    document.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.$emit("save");
    });
  },
  methods: {
    changed() {
      const text = this.text.get();
      this.inStep &&= this.fromRows;
      this.latest = null;
      this.restored = false;
      this.edited = text !== this.original;
      this.$emit("text", ++this.turn, text);
      if (this.edited) localStorage.setItem(this.shelf, text);
      else localStorage.removeItem(this.shelf);
    },
    // The rest of this group is called by the server.
    current() {
      return this.text.get();
    },
    show(turn, { mistake, sheet, figures }) {
      if (turn !== this.turn) return;
      this.mistake = mistake;
      this.text.mark(mistake);
      if (mistake) return;
      this.figures = figures;
      this.tooMany = !sheet;
      this.latest = sheet;
      if (!sheet) [this.view, this.inStep] = ["text", false];
      this.catchUp();
    },
    async reveal(line, view = this.view) {
      const row = view === "rows" && this.$refs.rows.querySelector(`[data-line="${line}"]`);
      this.view = row ? "rows" : "text";
      await this.$nextTick();
      if (row) row.focus();
      else this.text.reveal(line);
    },
    leave(address, shelf, text) {
      localStorage.removeItem(this.shelf);
      if (shelf) localStorage.setItem(shelf, text);
      location.assign(address);
    },

    catchUp() {
      const sheet = this.latest;
      if (!sheet || this.view !== "rows") return;
      // Rows that are in step are left alone, so that no field changes under the fingers.
      if (!this.inStep) this.adopt(sheet);
      this.inStep = true;
      for (const part of ["subjects", "actions"])
        if (JSON.stringify(sheet[part]) !== JSON.stringify(this.sheet[part])) this.sheet[part] = sheet[part];
    },
    adopt(sheet) {
      // Rows that are as they were keep their identity, and so are not drawn again.
      const likeness = (row) => ruleText(row) + row.above.join("\n");
      const old = new Map(this.sheet?.rows.map((row) => [likeness(row), row]));
      sheet.rows = sheet.rows.map((row) => {
        const same = old.get(likeness(row));
        old.delete(likeness(row));
        return same ? Object.assign(same, { line: row.line }) : { ...row, key: ++this.keys };
      });
      const { subjects, actions } = this.sheet ?? sheet;
      this.sheet = Object.assign(this.sheet ?? {}, sheet, { subjects, actions });
    },
    write(change) {
      this.fromRows = true;
      try {
        change(this.text);
      } finally {
        this.fromRows = false;
      }
    },
    shift(after, by) {
      const { rows, combine, otherwise } = this.sheet;
      for (const each of [...rows, combine, otherwise]) if (each.line > after) each.line += by;
      for (const mark of ["head", "body"]) if (this.sheet[mark] > after) this.sheet[mark] += by;
      this.figures = {};
    },
    insert(after, line) {
      this.shift(after, 1);
      this.write((text) => text.insert(after, line));
      return after + 1;
    },
    rewrite(...rows) {
      this.write((text) => text.replace(rows.map((row) => [row.line, ruleText(row)])));
    },
    rewriteSetting(keyword, setting, after) {
      const line = withComment(`${keyword} ${setting.value}`, setting.comment);
      if (setting.line) this.write((text) => text.replace([[setting.line, line]]));
      else setting.line = this.insert(after, line);
    },
    newCondition(subject = this.sheet.subjects[0]) {
      const test = subject.labels.length ? { operator: "in" } : { operator: ">" };
      return { subject: subject.text, other: subject.typical, labels: subject.labels.slice(0, 1), ...test };
    },
    async add() {
      const action = this.sheet.actions[0].text;
      const row = { enabled: true, kind: "advise", join: "and", conditions: [this.newCondition()], action, weight: "1", comment: "" };
      this.sheet.body = this.insert(this.sheet.body, ruleText(row));
      this.sheet.rows.push({ ...row, line: this.sheet.body, above: [], key: ++this.keys });
      await this.$nextTick();
      this.$refs.rows.querySelector(`[data-line="${this.sheet.body}"] .condition select`).focus();
    },
    async remove(row) {
      const rows = this.sheet.rows, place = rows.indexOf(row);
      rows.splice(place, 1);
      rows[place]?.above.unshift(...row.above);
      this.shift(row.line - 1, -1);
      this.write((text) => text.remove(row.line));
      await this.$nextTick();
      if (rows[place]) this.reveal(rows[place].line);
      else this.$refs.add.focus();
    },
    async move(row, by, button) {
      const rows = this.sheet.rows, place = rows.indexOf(row), other = rows[place + by];
      if (!other) return;
      [row.line, other.line, row.above, other.above] = [other.line, row.line, other.above, row.above];
      [rows[place], rows[place + by]] = [other, row];
      this.rewrite(row, other);
      await this.$nextTick();
      button.focus();
    },
  },
};
