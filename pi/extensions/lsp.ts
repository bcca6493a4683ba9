import { entry } from "../src/entry.ts";

export default entry("lsp");
