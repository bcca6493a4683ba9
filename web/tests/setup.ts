import { execFileSync } from "node:child_process";
import { root } from "./paths";

export default function setup() {
  execFileSync("go", ["build", "-trimpath", "-o", "bin/modelserver", "./e2e/modelserver"], {
    cwd: root,
    stdio: "inherit",
  });
}
