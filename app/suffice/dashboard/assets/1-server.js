// Asking the server for the page again, under other controls or a moment later.

const FROM_SCRIPT = { "X-Requested-With": "suffice" };
const UNREACHABLE = "The server didn’t answer. Check that it is running, and try again.";
const SIGNED_OUT = "You are signed out. Reload the page to sign in again.";

/** What went wrong with a request, or "" if nothing did. */
function problemWith(status, problemHeader, text) {
  if (status === 200) return problemHeader ? text : "";
  if (status === 401) return SIGNED_OUT;
  return text.startsWith("{") ? JSON.parse(text).detail : UNREACHABLE;
}

function showProblem(text, box = byId("problem")) {
  box.textContent = text;
  box.hidden = !text;
}

/** The page at a URL, or null if there is a problem, which is then shown. */
async function fetchPage(url) {
  try {
    const reply = await fetch(url, { headers: FROM_SCRIPT });
    const text = await reply.text();
    const problem = problemWith(reply.status, reply.headers.get("X-Problem"), text);
    showProblem(problem);
    return problem ? null : new DOMParser().parseFromString(text, "text/html");
  } catch {
    showProblem(UNREACHABLE);
    return null;
  }
}

function queryOf(form) {
  const changed = [...new FormData(form)].filter(([name, value]) => {
    return value !== form.querySelector(`[name="${name}"]`).dataset.default;
  });
  return changed.length ? `?${new URLSearchParams(changed)}` : "";
}

// One request at a time: changes made meanwhile are answered together by the next.
let isFollowing = false;

async function follow(form) {
  if (isFollowing) return;
  isFollowing = true;
  for (let asked; form.checkValidity() && asked !== queryOf(form);) {
    asked = queryOf(form);
    const page = await fetchPage(location.pathname + asked);
    if (!page) continue;
    swapFrom(page);
    history.replaceState(null, "", location.pathname + asked);
  }
  isFollowing = false;
}

on("input", "[data-live]", follow);
on("submit", "[data-live]", (_, event) => event.preventDefault());

async function poll() {
  const part = document.querySelector("[data-poll]");
  if (!part) return;
  const page = document.hidden ? null : await fetchPage(location);
  if (page?.getElementById(part.id)) swapFrom(page);
  else if (page) {
    // The work has ended, and its result takes the whole page.
    byId("main").replaceWith(page.getElementById("main"));
  }
  setTimeout(poll, page ? part.dataset.poll : 1000);
}
setTimeout(poll, 100);

async function openPair(url) {
  const pair = (await fetchPage(url))?.getElementById("pair");
  if (!pair) return;
  byId("pair").replaceWith(pair);
  tip.hidden = true;
  if (byId("detail").open) byId("reverse").focus();
  else byId("detail").showModal();
}

on("open-pair", "heat-map", (_, event) => openPair(event.detail));
on("click", "a[data-dialog]", (link, event) => {
  if (!byId("detail") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openPair(link.href);
});
on("click", "[data-back]", () => history.back());

class LocalTime extends HTMLElement {
  connectedCallback() {
    const time = this.firstElementChild;
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}
customElements.define("local-time", LocalTime);
