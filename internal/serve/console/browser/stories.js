// What the scripted model says, in place of the simulator's filler, in cases whose prompt holds the key.

/** @typedef {Record<string, Record<string, unknown>>} Story Fields of the reply, by step. */

/** @param {string} source @param {string} quote */
const cite = (source, quote) => ({ source, quote });

/** @param {number} facts @param {string} why */
const scores = (facts, why) => ({
  logic: { score: 4, reason: "The steps follow." }, facts: { score: facts, reason: why },
  risk_coverage: { score: 4, reason: "The exclusion is weighed." }, feasibility: { score: 5, reason: "It can be done." },
  evidence: { score: 4, reason: "The report is cited." },
});

const within30 = cite("policy:3.2", "Goods that fail within 30 days of delivery are replaced");
const prove = cite("policy:4.4", "A seller who relies on an exclusion must prove it");
const dent = cite("evidence:inspection", "a small dent on the base");
const unknown = cite("evidence:inspection", "cannot tell whether the dent caused the fault");

/** The judge's two rulings disagree. @type {Story} */
const kettle = {
  risk: { risk: "high", reason: "The seller disputes the claim." },
  draft: {
    summary: "The kettle failed on day 20, within the 30 days of clause 3.2.", outcome: "replace", outputs: { amount: 59.9 },
    plan: ["Send the customer a new kettle free of charge.", "The seller has shown no sign of a fall."], citations: [within30],
  },
  attack: {
    checked: ["the date", "the report"], nothing_new: false,
    issues: [{
      target: "plan:2", claim: "The plan ignores the dent that the inspection found.", example: "If the dent came from a fall, clause 4.1 excludes the claim.",
      citations: [dent], type: "fact", severity: "medium", basis: "verifiable",
    }],
  },
  revise: {
    answers: [{ issue: "issue:1", response: "adopt", reason: "The plan now says why the dent proves no fall." }],
    summary: "There is a dent, but nothing ties it to the fault.", outcome: "replace", outputs: { amount: 59.9 },
    plan: ["Send the customer a new kettle free of charge.", "The seller has shown a dent, but not that a fall caused the fault."], citations: [prove, unknown],
  },
  review: { reviews: [{ issue: "issue:1", resolved: true, reason: "The burden of proof is the seller's." }], checked: ["the revised plan"] },
  check: { claims: [{ claim: "The heating element has failed.", citations: [cite("evidence:inspection", "The heating element has failed")], finding: "supported" }] },
  rule: {
    outcome: "replace", outputs: { amount: 59.9 }, decision: "The shop sends a new kettle free of charge.",
    summary: "The fault came on day 20, and the seller has not proved a fall.", citations: [within30, prove], scores: scores(4, "The report leaves the cause open."),
  },
  reversed: {
    outcome: "deny", outputs: { amount: 0 }, decision: "The shop declines the claim.",
    summary: "The dent points to a fall after delivery, which is excluded.",
    citations: [cite("policy:4.1", "Damage from a fall after delivery is not covered"), dent], scores: scores(4, "The dent is on record."),
  },
};

export const markup = '<img src=x onerror="document.title=1"><script>document.title=2</script>';

const water = cite("evidence:检测报告", "机身内部有进水痕迹");
const ruling = { summary: "检测报告显示机身进水，但未说明进水时间。", citations: [water], scores: scores(2, "进水时间无法确定。") };

/** The facts score stays low. @type {Story} */
const cooker = {
  risk: { risk: "high", reason: "买卖双方对故障原因说法不一。" },
  draft: { summary: "电饭煲在签收后第十二天无法加热。", outcome: "replace", outputs: { amount: 399 }, plan: ["商家免费为买家更换一台新的电饭煲。"], citations: [within30] },
  attack: {
    checked: ["检测报告"], nothing_new: false,
    issues: [{ target: "plan:1", claim: "方案没有考虑进水的情况。", example: markup, citations: [water], type: "fact", severity: "medium", basis: "verifiable" }],
  },
  revise: {
    answers: [{ issue: "issue:1", response: "reject", reason: "商家未能证明进水发生在签收之后。" }], summary: "举证责任在商家。",
    outcome: "replace", outputs: { amount: 399 }, plan: ["商家在三日内免费为买家更换一台同型号的电饭煲。"], citations: [prove],
  },
  review: { reviews: [{ issue: "issue:1", resolved: true, reason: "同意由商家举证。" }], checked: ["修改后的方案"] },
  rule: { ...ruling, outcome: "replace", outputs: { amount: 399 }, decision: "商家免费换货。" },
  reversed: { ...ruling, outcome: "replace", outputs: { amount: 399 }, decision: "商家免费换货。" },
};

/** @type {Record<string, Story>} */
export const stories = { "small dent": kettle, 电饭煲: cooker };

const causes = [{ choice: "They fell", cited: dent }, { choice: "Nothing; they failed", cited: cite("evidence:inspection", "The heating element has failed") }];

/**
 * Answers a finding. Of the causes that it is shown a quote for, it takes the first that is listed, so that the two orders disagree.
 * Of anything else the exhibits say nothing.
 * @param {string} prompt
 */
export function readingOf(prompt) {
  const choices = [...prompt.matchAll(/^([A-Z])\. (.*)/gm)];
  for (const [, answer, text] of choices) {
    const cause = causes.find(({ choice, cited }) => text.startsWith(choice) && prompt.includes(cited.quote));
    if (cause) return { answer, citations: [cause.cited] };
  }
  return { answer: choices.find(([, , text]) => text === "The exhibits do not say")?.[1], citations: [] };
}

const order = { reason: "fault", purchase_date: "2026-03-02", delivery_date: "2026-03-04", seller_disputes: true };

export const kettleCase = {
  id: "r-1001", playbook: "refunds", metadata: { ticket: "T-19" },
  facts: { ...order, order_id: "A-7", item: "electric kettle", amount: 59.9, claim_date: "2026-03-24" },
  evidence: [
    { id: "receipt", text: "Order A-7: 1 x electric kettle, 59.90 paid on 2026-03-02." },
    { id: "inspection", text: "The heating element has failed. There is a small dent on the base. We cannot tell whether the dent caused the fault." },
    { id: "seller", text: "The customer must have dropped it. We refuse the claim under clause 4.1." },
  ],
};

export const cookerCase = {
  id: "订单-7", playbook: "refunds", metadata: { note: markup },
  facts: { ...order, order_id: "B-12", item: "电饭煲", amount: 399, claim_date: "2026-03-16" },
  evidence: [
    { id: "receipt", text: "订单 B-12：电饭煲一台，实付３９９元。" + markup },
    { id: "检测报告", text: "加热盘已损坏。机身内部有进水痕迹，无法判断进水发生在签收之前还是之后。" },
  ],
};
