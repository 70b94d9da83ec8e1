import { render } from "preact";
import { takeTokenFromAddress } from "./api/session.js";
import { revealDirectionControls } from "./parts/direction-controls.js";
import { App } from "./shell/app.js";
import { followAddress } from "./shell/route.js";

revealDirectionControls();
followAddress(takeTokenFromAddress);
render(<App />, document.getElementById("app") as HTMLElement);
