// Draws what the controller knows. Names and messages only ever become text nodes.

// These are for verdicts. A resource's tone depends on its reason too, so the server sends it.
const TONES = {
  red: ["DataLost", "Rebalancing", "Stalled"],
  amber: ["Uncommitted", "Stopped", "OpenTransaction", "Slow"],
  green: ["Healthy"],
};
const SVG_TAGS = new Set(["svg", "path", "line", "title"]);
const UNKNOWN = "–";

const byId = (id) => document.getElementById(id);
const toneOf = (word) => Object.keys(TONES).find((tone) => TONES[tone].includes(word)) ?? "grey";

function el(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Changes only what differs, so that focus, selection and open cards survive a refresh.
function patch(parent, wanted) {
  const keyed = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  wanted.forEach((next, index) => {
    const here = parent.childNodes[index] ?? null;
    const key = next.dataset?.key;
    const old = key ? keyed.get(key) : here;
    if (old?.nodeName !== next.nodeName || old.dataset?.key !== key) {
      parent.insertBefore(next, here);
      return;
    }
    if (old !== here) parent.insertBefore(old, here);
    if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== next.data) old.data = next.data;
      return;
    }
    for (const name of old.getAttributeNames())
      if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of next.attributes) old.setAttribute(name, value);
    patch(old, [...next.childNodes]);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

// Words

const count = (n) => (n == null ? UNKNOWN : n.toLocaleString("en"));
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const rate = (n) => (n == null ? UNKNOWN : count(n >= 10 ? Math.round(n) : +n.toFixed(1)));
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const place = (p) => `${p.topic}/${p.broker ? `${p.broker}:` : ""}${p.partition}`;
const ago = (time, state) => time && `${span((state.now - Date.parse(time)) / 1000)} ago`;

function span(seconds) {
  if (seconds == null) return UNKNOWN;
  if (seconds > 0 && seconds < 1) return "<1s";
  const s = Math.max(Math.round(seconds), 0);
  const two = (unit, big, part, small) =>
    Math.floor(s / unit) + big + (s % unit >= part ? ` ${Math.floor((s % unit) / part)}${small}` : "");
  if (s >= 86400) return two(86400, "d", 3600, "h");
  if (s >= 3600) return two(3600, "h", 60, "m");
  return s >= 60 ? two(60, "m", 1, "s") : `${s}s`;
}

// Parts

const badge = (tone, text) => el("span", { class: "badge", "data-tone": tone }, text);
const figure = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
const line = (kind, text) => text && el("p", { class: kind }, text);

// Each column is [title, cell, isNumber].
function table(columns, { partitions, partitionCount }) {
  const style = (isNumber) => ({ class: isNumber ? "number" : "name" });
  const head = el("tr", {}, columns.map(([title, , n]) => el("th", style(n), title)));
  const rows = partitions.map((row) =>
    el("tr", {}, columns.map(([, cell, n]) => el("td", style(n), cell(row)))));
  const rest = partitionCount - partitions.length;
  return [
    rows.length > 0 && el("div", { class: "scroll" }, el("table", {}, head, rows)),
    line("meta", rest > 0 && `and ${plural(rest, "more partition")}`),
  ];
}

// A card's key is the address of what it shows when it is open.
const card = (kind, tone, key, summary, more) =>
  el("details", { class: kind, "data-key": key, "data-tone": tone },
    el("summary", {}, summary), el("div", { class: "more" }, more.flat()));

// A sample that failed leaves a gap.
function runsOf(points) {
  const runs = [[]];
  for (const point of points) point[1] == null ? runs.push([]) : runs.at(-1).push(point);
  return runs.filter((run) => run.length > 0);
}

function chart(group, state) {
  const start = Math.min(group.chart[0][0], state.now - 10 * state.period);
  const peak = Math.max(...group.chart.map(([, lag]) => lag ?? 0));
  const x = (at) => (((at - start) / (state.now - start)) * 100).toFixed(2);
  const y = (lag) => (100 - (lag / Math.max(peak, 1)) * 96).toFixed(2);
  const curves = runsOf(group.chart).flatMap((run) => {
    const d = `M${run.map(([at, lag]) => `${x(at)},${y(lag)}`).join("L")}h0`;
    return [el("path", { class: "area", d: `${d}V100H${x(run[0][0])}Z` }), el("path", { class: "curve", d })];
  });
  const resets = state.resources
    .filter((r) => r.group === group.group && (r.cluster ?? group.cluster) === group.cluster)
    .filter((r) => Date.parse(r.movedAt) >= start)
    .map((r) => {
      const at = x(Date.parse(r.movedAt));
      return el("line", { class: "reset", x1: at, x2: at, y1: 0, y2: 100 }, el("title", {}, r.name));
    });
  const covered = span((state.now - start) / 1000);
  const label = `Lag over the last ${covered}, at most ${count(peak)}`;
  return el("div", { class: "chart" },
    el("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      el("line", { class: "floor", x1: 0, x2: 100, y1: 100, y2: 100 }), curves, resets),
    el("div", { class: "axis" },
      el("span", {}, `last ${covered}`),
      resets.length > 0 && el("b", {}, `┊ ${resets.length > 1 ? plural(resets.length, "reset") : "reset"}`),
      el("span", {}, `peak ${count(peak)}`)));
}

const PARTITION_COLUMNS = [
  ["Partition", place],
  ["Verdict", (p) => badge(toneOf(p.verdict), p.error?.reason ?? p.verdict)],
  ["Lag", (p) => count(p.lag), true],
  ["Time lag", (p) => span(p.timeLagSeconds), true],
  ["Commit", (p) => (p.committed == null ? "none" : count(p.committed)), true],
  ["End", (p) => count(p.latest), true],
  ["Member", (p) => p.member && `${p.member.clientId} on ${p.member.host}`],
];

function groupCard(group, state, details) {
  const key = `page/group?${new URLSearchParams({ cluster: group.cluster, group: group.group })}`;
  const members = group.members != null && plural(group.members, "member");
  const cluster = state.clusters.length > 1 && group.cluster;
  const stale = state.now - Date.parse(group.sampledAt) > 3 * state.period + 5000;
  const age = stale && `as it was ${ago(group.sampledAt, state)}`;
  const summary = [
    el("div", { class: "title" }, el("h3", {}, group.group), badge(toneOf(group.verdict), group.verdict),
      el("span", { class: "meta" }, joined(cluster, members, group.catchingUp && "catching up", age))),
    el("dl", {},
      figure("Lag", count(group.lag)),
      figure("Time lag", span(group.timeLagSeconds)),
      figure("In/s", rate(group.produceRate)),
      figure("Out/s", rate(group.consumeRate)),
      group.catchUpSeconds > 0 && figure("Catches up in", span(group.catchUpSeconds)),
      group.retryLag > 0 && figure("Retries", count(group.retryLag))),
    chart(group, state),
    line("says", group.advice),
  ];
  const more = [
    line("meta", joined(group.groupType && `${group.groupType} group`, group.state, group.lastConsumedAt && `last consumed ${ago(group.lastConsumedAt, state)}`)),
    details.has(key) && table(PARTITION_COLUMNS, details.get(key)),
    group.manifest && el("pre", {}, group.manifest),
  ];
  return card("group", toneOf(group.verdict), key, summary, more);
}

function effect(resource) {
  if (resource.kind === "DeadLetterRecovery") {
    if (resource.phase === "Waiting" || resource.phase === "Blocked") {
      return resource.backlog ? [line("meta", `${plural(resource.replayed, "record")} to deliver`)] : [];
    }
    const done = resource.replayed;
    const total = Math.max(resource.backlog?.records ?? 0, done);
    return total === 0 ? [] : [
      el("progress", { max: total, value: done, "aria-label": "Delivered" }),
      line("meta", `${count(done)} of ${plural(total, "record")} delivered`),
    ];
  }
  if (resource.partitionCount === 0) return [];
  const done = resource.movedAt != null;
  const records = (n) => (resource.atMost && n > 0 ? "≤ " : "") + count(n);
  return [el("dl", {},
    !resource.connector && figure(done ? "Replayed" : "Replays", records(resource.replayed)),
    !resource.connector && figure(done ? "Skipped" : "Skips", records(resource.skipped)),
    figure(resource.hasBackup ? "Backed up" : "Moves", plural(resource.partitionCount, "partition")))];
}

function resourceCard(resource, state, details) {
  const key = `page/resource?${new URLSearchParams({ kind: resource.kind, name: resource.name })}`;
  const numeric = !resource.connector;
  const offset = (n) => (numeric ? (n == null ? "no commit" : count(n)) : (n ?? "no offset"));
  const columns = [
    ["Partition", numeric ? place : (p) => p.partition],
    [resource.hasBackup ? "Backup" : "Now", (p) => offset(p.before), numeric],
    ["Target", (p) => offset(p.target), numeric],
  ];
  const summary = [
    el("div", {},
      el("div", { class: "title" }, el("h3", {}, resource.name),
        badge(resource.tone, joined(resource.phase, resource.reason))),
      line("meta", joined(resource.kind, resource.group ?? resource.connector, ago(resource.changedAt, state)))),
    line("says", resource.why),
    line("meta", resource.message),
    ...effect(resource),
  ];
  const more = [
    line("meta", joined(resource.file, resource.commit?.slice(0, 8), resource.author)),
    resource.warnings.map((warning) => line("says", warning)),
    details.has(key) && table(columns, details.get(key)),
    resource.hasBackup && resource.canRollBack && el("pre", {}, `offsetctl new rollback ${resource.name}`),
  ];
  return card("resource", resource.tone, key, summary, more);
}

// The whole

let chosenVerdict = "";
let timer;
let latestRefresh = 0;

function verdictButtons(state) {
  return Object.entries(state.verdicts)
    .filter(([verdict, n]) => n > 0 || verdict === chosenVerdict)
    .map(([verdict, n]) =>
      el("button", { "data-key": verdict, "data-tone": toneOf(verdict), "aria-pressed": verdict === chosenVerdict },
        el("b", {}, count(n)), verdict));
}

// Not by lag, which would move the cards under the pointer.
function byVerdictAndName(state) {
  const rank = (group) => Object.keys(state.verdicts).indexOf(group.verdict);
  const name = (group) => `${group.group} ${group.cluster}`;
  return [...state.groups].sort((a, b) => rank(a) - rank(b) || name(a).localeCompare(name(b)));
}

function groupsNote(state) {
  if (state.clusters.length === 0) return "Waiting for the first sample.";
  if (state.groupCount === 0) return "No groups to show.";
  const rest = state.groupCount - state.groups.length;
  return rest > 0 ? `And ${plural(rest, "more group")}: find one by its name.` : "";
}

function resourcesNote(state) {
  if (state.resourceCount === 0) return state.passedAt ? "No manifests yet." : "Waiting for the first pass.";
  const rest = state.resourceCount - state.resources.length;
  return rest > 0 ? `And ${count(rest)} more: see offsetctl status.` : "";
}

function draw(state, details) {
  const say = (id, text) => patch(byId(id), text ? [document.createTextNode(text)] : []);
  say("about", joined(state.clusters.join(", "), state.revision && `revision ${state.revision.slice(0, 8)}`,
    state.passedAt && `last pass ${ago(state.passedAt, state)}`));
  patch(byId("errors"), state.errors.map((error) => line("error", error)));
  patch(byId("verdicts"), verdictButtons(state));
  patch(byId("groups"), byVerdictAndName(state).map((group) => groupCard(group, state, details)));
  patch(byId("resources"), state.resources.map((resource) => resourceCard(resource, state, details)));
  say("groups-note", groupsNote(state));
  say("resources-note", resourcesNote(state));
}

async function get(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(10000) });
  return reply.ok ? reply.json() : null;
}

async function load() {
  const filter = new URLSearchParams({ search: byId("search").value, verdict: chosenVerdict });
  const open = [...document.querySelectorAll("details[open]")].map((node) => node.dataset.key);
  const [state, ...more] = await Promise.all([`page/state?${filter}`, ...open].map(get));
  return [state, new Map(open.map((key, i) => [key, more[i]]).filter(([, value]) => value))];
}

async function refresh() {
  const mine = ++latestRefresh;
  clearTimeout(timer);
  if (document.hidden) return;
  const [state, details] = await load().catch(() => []);
  if (mine !== latestRefresh) return;
  timer = setTimeout(refresh, Math.min(Math.max(state?.period ?? 0, 1000), 5000));
  byId("offline").hidden = Boolean(state);
  if (state) draw(state, details);
}

byId("verdicts").addEventListener("click", ({ target }) => {
  const verdict = target.closest("button")?.dataset.key;
  if (verdict) chosenVerdict = verdict === chosenVerdict ? "" : verdict;
  refresh();
});
byId("search").addEventListener("input", refresh);
document.addEventListener("toggle", refresh, true);
document.addEventListener("visibilitychange", refresh);
refresh();
