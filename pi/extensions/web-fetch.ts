import { entry } from "../src/entry.ts";

export default entry("web-fetch");
