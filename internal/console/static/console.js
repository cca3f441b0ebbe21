import { watchClaim } from "./claim.js";
import { followCitations } from "./citations.js";
import { helpForms } from "./forms.js";
import { listenForKeys } from "./keys.js";
import { keepLive } from "./live.js";

keepLive();
listenForKeys();
followCitations();
watchClaim();
helpForms();
