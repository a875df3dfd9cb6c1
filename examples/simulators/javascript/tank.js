// A water tank as sim:tank, written from simulator.proto alone. Keep its level at the mark.
//
//   npm ci
//   HANDRAIL_ADDRESS=HOST:PORT HANDRAIL_TOKEN=... node tank.js [path/to/simulator.proto]
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const declaration = {
  name: "tank",
  version: "1",
  features: [
    { name: "level", low: -1, high: 1 }, // Metres above the mark.
    { name: "leak", low: 0, high: 1 },
  ],
  actions: ["drain", "hold", "fill"],
  slots: 8,
  maxEpisodeSteps: 50,
  stepTimeoutSeconds: 60,
  resetTimeoutSeconds: 60,
};

class Tank {
  constructor(seed) {
    this.bits = seed;
    this.level = 1.6 * this.random() - 0.8;
    this.leak = this.random();
    this.steps = 0;
  }

  // Math.random cannot be seeded, so each tank hashes a counter of its own.
  random() {
    this.bits = (this.bits + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(this.bits ^ (this.bits >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  step(action) {
    const flow = 0.12 * (action - 1) - 0.06 * this.leak + 0.02 * (this.random() - 0.5);
    this.level = Math.max(-1, Math.min(1, this.level + flow));
    this.steps += 1;
    return {
      reward: Math.abs(this.level) < 0.2 ? 1 : 0,
      terminated: Math.abs(this.level) === 1, // It ran dry or spilled: the task is over.
      truncated: this.steps === declaration.maxEpisodeSteps, // Time is up, but it could have gone on.
    };
  }
}

function answer(tanks, { sequence, slots, reset, step }) {
  try {
    if (reset) slots.forEach((slot, at) => (tanks[slot] = new Tank(reset.seeds[at])));
    const outcomes = step ? slots.map((slot, at) => tanks[slot].step(step.actions[at])) : [];
    const numbers = slots.flatMap((slot) => [tanks[slot].level, tanks[slot].leak]);
    const observations = Buffer.alloc(8 * numbers.length);
    numbers.forEach((number, at) => observations.writeDoubleLE(number, 8 * at));
    return {
      sequence,
      observations,
      rewards: outcomes.map((outcome) => outcome.reward),
      terminated: outcomes.map((outcome) => outcome.terminated),
      truncated: outcomes.map((outcome) => outcome.truncated),
    };
  } catch (error) {
    return { sequence, error: String(error) };
  }
}

// From here on, nothing is particular to the tank.

const { HANDRAIL_ADDRESS = "127.0.0.1:7470", HANDRAIL_TOKEN = "", HANDRAIL_CA } = process.env;
const protoFile =
  process.argv[2] ?? fileURLToPath(new URL("../../../protos/handrail/v1/simulator.proto", import.meta.url));
const { SimulatorService } = grpc.loadPackageDefinition(loader.loadSync(protoFile, { defaults: true })).handrail.v1;

// As in the Python client: TLS, unless the host is loopback or the address begins with grpc://.
const plain = /^(grpc:\/\/|(localhost|127\.0\.0\.1|\[::1\]):)/.test(HANDRAIL_ADDRESS);
const credentials = plain
  ? grpc.credentials.createInsecure()
  : grpc.credentials.createSsl(HANDRAIL_CA ? readFileSync(HANDRAIL_CA) : null);
const { UNAUTHENTICATED, PERMISSION_DENIED, INVALID_ARGUMENT, RESOURCE_EXHAUSTED } = grpc.status;

// Serves until the stream ends, and gives its status.
function attach(onAccepted) {
  const client = new SimulatorService(HANDRAIL_ADDRESS.replace(/^grpcs?:\/\//, ""), credentials, {
    "grpc.keepalive_time_ms": 20_000,
    "grpc.use_local_subchannel_pool": 1,
  });
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${HANDRAIL_TOKEN.trim()}`);
  const stream = client.attach(metadata);
  const tanks = [];
  stream.on("data", ({ accepted, command }) => {
    if (accepted) onAccepted(accepted);
    else stream.write({ reply: answer(tanks, command) });
  });
  stream.on("error", () => {}); // The status says the same.
  stream.write({ declaration });
  return new Promise((resolve) => stream.on("status", resolve)).finally(() => client.close());
}

for (let pause = 100; ; pause = Math.min(2 * pause, 5000)) {
  const { code, details } = await attach(({ team }) => {
    pause = 100;
    console.error(`sim:${declaration.name} is attached to team ${team}.`);
  });
  console.error(`sim:${declaration.name} is not attached: ${details}`);
  if ([UNAUTHENTICATED, PERMISSION_DENIED, INVALID_ARGUMENT, RESOURCE_EXHAUSTED].includes(code)) process.exit(1);
  await sleep(pause * (0.5 + Math.random() / 2));
}
