// The run's alert targets, each with a way to test it.
import { send } from "../api.js";
import { h, note } from "../dom.js";
import { counted, when } from "../format.js";
import { action, between, table } from "./widgets.js";

const TESTS = { waiting: "test waiting", sent: "test sent", failed: "test failed" };

export function targetsTable(status) {
  if (!status.feed.targets.length) return note("The run has no target, so alerts are only shown here. Targets are set in its config file.");
  const line = (target) => {
    const health = status.targets.find((one) => one.target === target) ?? {};
    const snooze = status.snoozes.find(({ kind, name }) => kind === "target" && name === target);
    const facts = [TESTS[health.test], health.waiting > 0 && `${counted(health.waiting, "message")} waiting`, snooze && `snoozed until ${when(snooze.until)}`, health.problem && h("span.down", health.problem)];
    return [target, facts.some(Boolean) ? between(facts) : "no problem", action("Send a test", () => send("tests", { target }), { "aria-label": `Send a test to ${target}` })];
  };
  return table(["Target", "State", ""], status.feed.targets.map(line));
}
