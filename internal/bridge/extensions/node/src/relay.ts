// Extensions start a subagent by running process.argv[1] with Pi's flags. This is that script, and runs Archimedes.
import { spawn } from "node:child_process";

const agent = spawn(process.env.ARCHIMEDES_BINARY ?? "archimedes", process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => agent.kill(signal));
agent.on("exit", (code) => process.exit(code ?? 1));
