// Draws what picture.py describes. An action has a colour, a shape and, where there is room, its name.

const PLOT = { x: 52, y: 6, width: 432, height: 252 };
const SHAPES = [
  "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0",
  "m-2.3-2.3h4.6v4.6h-4.6z",
  "m0-3.3l3.1 5.6h-6.2z",
  "m0-3.4l3.4 3.4l-3.4 3.4l-3.4-3.4z",
  "m0 3.3l3.1-5.6h-6.2z",
];

const brief = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function ticks({ name, low, high, categories }) {
  if (!name) return [];
  const every = Math.ceil(categories.length / 8);
  const labels = categories.map((text, place) => ({ share: (place + 0.5) / categories.length, text: brief(text, 9) }));
  if (categories.length) return labels.filter((_, place) => place % every === 0);
  const rough = (high - low) / 7, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((size) => size * power).find((size) => size >= rough);
  const values = Array.from({ length: 8 }, (_, place) => (Math.ceil(low / step) + place) * step).filter((value) => value <= high);
  return values.map((value) => ({ share: (value - low) / (high - low), text: String(+value.toPrecision(10)) }));
}

export default {
  emits: ["pick"],
  data: () => ({ picture: null, PLOT }),
  template: `
    <figure class="map" v-if="picture">
      <svg viewBox="0 0 490 296" role="img" :aria-label="description">
        <defs>
          <pattern id="changed" width="2.8" height="2.8" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0v3" stroke="#111" stroke-width=".25" /></pattern>
          <pattern id="forbidden" width="3.4" height="3.4" patternUnits="userSpaceOnUse"><path d="M1 1l1.2 1.2m0-1.2l-1.2 1.2" stroke="#444" stroke-width=".22" /></pattern>
        </defs>
        <svg v-bind="PLOT" :viewBox="'0 0 ' + picture.size.join(' ')" preserveAspectRatio="none">
          <path v-for="region in picture.regions" class="region" :d="region.area" :fill="colour(region.action)" fill-opacity=".3" shape-rendering="crispEdges" />
          <path :d="picture.forbidden" fill="url(#forbidden)" />
          <path class="changed" :d="picture.changed" fill="url(#changed)" />
          <path :d="picture.borders" stroke="#555" fill="none" vector-effect="non-scaling-stroke" />
        </svg>
        <path v-for="(d, action) in points" class="points" :d="d" :fill="colour(action)" stroke="#fff" stroke-width=".5" />
        <path v-if="picture.here" :d="'M' + x(picture.here[0]) + ' ' + y(picture.here[1]) + 'm-9 0h18m-9-9v18'" stroke="#000" stroke-width="1.4" />
        <template v-for="region in picture.regions">
          <text v-if="region.label" class="name" :x="x(region.label[0] / picture.size[0])" :y="y(1 - region.label[1] / picture.size[1]) + 5">{{ brief(name(region.action), 18) }}</text>
        </template>
        <rect v-bind="PLOT" class="plot" @click="pick" />
        <text v-for="tick in ticks(picture.axes[0])" :x="x(tick.share)" :y="y(0) + 15" text-anchor="middle">{{ tick.text }}</text>
        <text v-for="tick in ticks(picture.axes[1])" v-bind="beside(tick)">{{ tick.text }}</text>
        <text :x="x(0.5)" y="292" class="axis">{{ picture.axes[0].name }}</text>
        <text :transform="'translate(10 ' + y(0.5) + ') rotate(-90)'" class="axis">{{ picture.axes[1].name }}</text>
      </svg>
      <figcaption class="line">
        <span v-for="action in present">
          <svg viewBox="-7 -7 14 14"><rect x="-7" y="-7" width="14" height="14" :fill="colour(action)" fill-opacity=".3" /><path v-if="action >= 0" :d="'M0 0' + shape(action)" :fill="colour(action)" transform="scale(1.3)" /></svg>
          {{ name(action) }}
        </span>
        <span v-if="picture.changed"><svg viewBox="0 0 6 6"><rect width="6" height="6" fill="url(#changed)" /></svg> changed</span>
        <span v-if="picture.forbidden"><svg viewBox="0 0 6.8 6.8"><rect width="7" height="7" fill="url(#forbidden)" /></svg> an action is forbidden</span>
      </figcaption>
    </figure>`,
  computed: {
    points() {
      const paths = {};
      for (const [x, y, action] of this.picture.points) paths[action] = `${paths[action] ?? ""}M${this.x(x)} ${this.y(y)}${this.shape(action)}`;
      return paths;
    },
    present() {
      const actions = [...this.picture.regions.map((region) => region.action), ...Object.keys(this.points).map(Number)];
      return [...new Set(actions)].sort((one, other) => one - other);
    },
    description() {
      const axes = this.picture.axes.map((axis) => axis.name).filter(Boolean);
      return `Map of the advice over ${axes.join(" and ")}: ${this.picture.regions.map((region) => this.name(region.action)).join(", ")}`;
    },
  },
  methods: {
    ticks,
    brief,
    x: (share) => PLOT.x + share * PLOT.width,
    y: (share) => PLOT.y + (1 - share) * PLOT.height,
    shape: (action) => SHAPES[action % SHAPES.length],
    beside({ share }) {
      const [x, y] = [PLOT.x - 5, this.y(share)], count = this.picture.axes[1].categories.length;
      // Where there is room, words stand upright, clear of the axis's own name.
      if (count && count <= 5) return { transform: `translate(${x - 3} ${y}) rotate(-90)`, "text-anchor": "middle" };
      return { x, y: y + 4, "text-anchor": "end" };
    },
    name(action) {
      return this.picture.actions.at(action);
    },
    colour(action) {
      return action < 0 ? "#d8dbe0" : this.picture.colours[action % this.picture.colours.length];
    },
    show(picture) {
      this.picture = Object.freeze(picture);
    },
    pick({ target, clientX, clientY }) {
      const box = target.getBoundingClientRect();
      this.$emit("pick", (clientX - box.left) / box.width, (box.bottom - clientY) / box.height);
    },
  },
};
