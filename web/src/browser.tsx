import "./theme.css";
import { render } from "preact";
import { App } from "./App";
import { shieldInputMethods } from "./kit/keys";
import { followPreferences } from "./preferences";
import { settleIn } from "./wire/client";
import { browserHome } from "./wire/socket";

settleIn(browserHome());
shieldInputMethods();
followPreferences();
render(<App />, document.body);
