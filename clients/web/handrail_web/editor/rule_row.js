// One rule, as selectors and fields.

const NUMERIC = { "<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠" };
const CATEGORICAL = { in: "is", "not in": "is not" };
const PRESENCE = { "is missing": "is missing", "is not missing": "has a value" };

// A field as wide as its text.
const fitted = (text, least) => ({ width: `calc(${Math.max(least, (text ?? "").length)}ch + 18px)` });

const Condition = {
  inject: ["editor"],
  props: ["test"],
  data() {
    return { formula: !this.editor.sheet.subjects.some((each) => each.text === this.test.subject) };
  },
  template: `
    <span class="condition">
      <input v-if="formula" class="code" v-model="test.subject" :style="fitted(test.subject, 6)" aria-label="Formula" ref="formula" spellcheck="false">
      <select v-else :value="test.subject" @change="choose($event.target.value)" aria-label="Feature">
        <option v-for="each in editor.sheet.subjects" :value="each.text">{{ each.label }}</option>
        <option value="">a formula…</option>
      </select>
      <select v-if="test.operator" v-model="test.operator" @change="complete" aria-label="Comparison">
        <option v-for="(label, operator) in operators" :value="operator">{{ label }}</option>
      </select>
      <input v-if="numeric" class="code" v-model="test.other" :style="fitted(test.other, 5)" aria-label="Threshold" spellcheck="false"
        title="A number or a formula. The up and down keys change its last digit."
        @keydown.up.prevent="step($event, 1)" @keydown.down.prevent="step($event, -1)">
      <template v-else-if="categorical">
        <template v-for="(label, place) in test.labels">
          <span v-if="place">or</span>
          <select :value="label" @change="relabel(place, $event.target.value)" aria-label="Category">
            <option v-for="each in labels" :value="each">{{ each.slice(1, -1) }}</option>
            <option v-if="test.labels.length > 1" value="">(remove)</option>
          </select>
        </template>
        <button v-if="unused" type="button" class="plain" @click="test.labels.push(unused)">or…</button>
      </template>
      <slot />
    </span>`,
  computed: {
    subject() {
      return this.editor.sheet.subjects.find((each) => each.text === this.test.subject);
    },
    numeric() {
      return this.test.operator in NUMERIC;
    },
    categorical() {
      return this.test.operator in CATEGORICAL;
    },
    labels() {
      return [...new Set([...(this.subject?.labels ?? []), ...(this.test.labels ?? [])])];
    },
    unused() {
      return this.labels.find((label) => !this.test.labels.includes(label));
    },
    operators() {
      return { ...(this.labels.length && !this.numeric ? CATEGORICAL : NUMERIC), ...PRESENCE };
    },
  },
  methods: {
    fitted,
    choose(text) {
      const subject = this.editor.sheet.subjects.find((each) => each.text === text);
      if (!subject) {
        this.formula = true;
        return this.$nextTick(() => this.$refs.formula.focus());
      }
      const fresh = this.editor.newCondition(subject);
      const kept = this.numeric && fresh.operator in NUMERIC ? { operator: this.test.operator } : {};
      Object.assign(this.test, fresh, kept);
    },
    complete() {
      this.test.other ??= this.subject?.typical ?? "0";
      this.test.labels ??= this.labels.slice(0, 1);
    },
    relabel(place, label) {
      this.test.labels.splice(place, 1, ...(label ? [label] : []));
    },
    step(event, direction) {
      const number = /^-?\d+(?:\.(\d{0,15}))?$/.exec(this.test.other.trim());
      if (!number) return;
      const digits = number[1]?.length ?? 0;
      this.test.other = (+number[0] + (direction * (event.shiftKey ? 10 : 1)) / 10 ** digits).toFixed(digits);
    },
  },
};

// Apart from the row, so that new figures do not draw two hundred rows again.
const Figures = {
  inject: ["editor"],
  props: ["line"],
  template: `
    <span class="figures" v-if="own">
      <span title="The rows of the trace that this rule applies to">support <b>{{ own.support }}</b></span>
      <span title="The share of those rows where the agent did as the rule says">precision <b>{{ own.precision }}</b></span>
    </span>`,
  computed: {
    own() {
      return this.editor.figures[this.line];
    },
  },
};

export default {
  components: { Condition, Figures },
  inject: ["editor"],
  props: ["row"],
  template: `
    <div>
      <pre v-if="row.above.length" class="above">{{ row.above.join("\\n") }}</pre>
      <div class="rule" :class="{ off: !row.enabled, wrong: problem }" :data-line="row.line" tabindex="-1"
        role="group" :aria-label="'Rule on line ' + row.line" :style="{ borderLeftColor: colour }">
        <label class="margin" title="Switch the rule on or off">
          <input type="checkbox" v-model="row.enabled" aria-label="Switched on">{{ row.line }}
        </label>
        <div class="line" ref="conditions">
          <b class="word">{{ row.conditions.length ? "if" : "always" }}</b>
          <template v-for="(test, place) in row.conditions" :key="identity(test)">
            <b v-if="place" class="word">{{ row.join }}</b>
            <condition :test="test">
              <button type="button" class="icon" aria-label="Remove this condition" title="Remove this condition" @click="narrow(place)">close</button>
            </condition>
          </template>
        </div>
        <span class="tools">
          <button type="button" class="plain" ref="widen" aria-label="Add a condition" @click="widen">+ {{ row.conditions.length ? row.join : "if" }}</button>
          <template v-if="ordered">
            <button type="button" class="icon" aria-label="Move up" title="Move up" @click="editor.move(row, -1, $event.target)">arrow_upward</button>
            <button type="button" class="icon" aria-label="Move down" title="Move down" @click="editor.move(row, 1, $event.target)">arrow_downward</button>
          </template>
          <button type="button" class="icon" aria-label="Remove this rule" title="Remove this rule" @click="editor.remove(row)">delete_outline</button>
        </span>
        <div class="line outcome">
          <select v-model="row.kind" class="word" aria-label="Kind of rule" title="An override beats all other advice. Never forbids the action.">
            <option value="advise">then</option><option value="override">override</option><option value="never">never</option>
          </select>
          <select v-model="row.action" aria-label="Action">
            <option v-for="each in editor.sheet.actions" :value="each.text">{{ each.label }}</option>
          </select>
          <label v-if="!ordered && row.kind === 'advise'" class="quiet">weight
            <input type="number" min="1" class="code weight" :value="row.weight" @input="row.weight = $event.target.value">
          </label>
          <input class="comment" v-model="row.comment" placeholder="Add a comment" aria-label="Comment" :title="row.comment">
          <figures v-if="row.enabled" :line="row.line" />
        </div>
        <p v-if="problem" class="notice problem" role="alert">{{ problem }}</p>
      </div>
    </div>`,
  computed: {
    problem() {
      return this.editor.inStep && this.editor.mistake?.line === this.row.line ? this.editor.mistake.problem : "";
    },
    ordered() {
      return this.row.kind === "override" || (this.row.kind === "advise" && this.editor.sheet.combine.value === "first");
    },
    colour() {
      return this.editor.sheet.actions.find((each) => each.text === this.row.action)?.colour;
    },
    content() {
      const { line, above, ...content } = this.row;
      return JSON.stringify(content);
    },
  },
  watch: {
    content() {
      this.editor.rewrite(this.row);
    },
  },
  created() {
    this.identities = new WeakMap();
  },
  methods: {
    identity(test) {
      if (!this.identities.has(test)) this.identities.set(test, Symbol());
      return this.identities.get(test);
    },
    async widen() {
      this.row.conditions.push(this.editor.newCondition());
      await this.$nextTick();
      [...this.$refs.conditions.querySelectorAll(".condition")].at(-1).firstElementChild.focus();
    },
    narrow(place) {
      this.row.conditions.splice(place, 1);
      this.$refs.widen.focus();
    },
  },
};
