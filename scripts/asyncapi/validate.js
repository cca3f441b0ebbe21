// Validates an AsyncAPI document with the specification's own parser. A warning fails it too.
import { readFile } from "node:fs/promises";
import { DiagnosticSeverity, Parser } from "@asyncapi/parser";

const file = process.argv[2];
const { document, diagnostics } = await new Parser().parse(await readFile(file, "utf8"));
const faults = diagnostics.filter((d) => d.severity <= DiagnosticSeverity.Warning);
for (const fault of faults) console.error(`${file}: ${fault.path.join(".")}: ${fault.message}`);
if (!document || faults.length > 0) process.exit(1);
console.log(`${file}: valid AsyncAPI ${document.version()}, ${document.operations().length} operations`);
