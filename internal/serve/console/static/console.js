import { watchClaim } from "./claim.js";
import { followCitations } from "./citations.js";
import { keepDrafts } from "./drafts.js";
import { helpForms } from "./forms.js";
import { listenForKeys } from "./keys.js";
import { keepLive } from "./live.js";
import { watchOwner } from "./owner.js";
import { sendForms } from "./send.js";

watchOwner();
keepLive();
listenForKeys();
keepDrafts();
sendForms();
followCitations();
watchClaim();
helpForms();
