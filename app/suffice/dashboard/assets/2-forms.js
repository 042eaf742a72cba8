// Sending forms without leaving the page, so that a refusal loses nothing that was entered.

/** The files last chosen or dropped on an upload form, each with its relative path. */
const chosenFiles = new WeakMap();

function send(form) {
  const box = form.querySelector(".problem") ?? byId("problem");
  const progress = form.querySelector("progress");
  const button = form.querySelector("button");
  const body = new FormData(form);
  if (form.matches(".upload")) {
    const files = chosenFiles.get(form);
    if (!files?.length) return showProblem("Choose or drop at least one file first.", box);
    body.delete("file");
    for (const [file, path] of files) body.append("file", file, path);
  }
  const setBusy = (isBusy) => {
    button.disabled = isBusy;
    if (progress) progress.hidden = !isBusy;
  };

  // Unlike fetch, this tells how much has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", form.getAttribute("action"));
  request.setRequestHeader(...Object.entries(FROM_SCRIPT)[0]);
  request.upload.onprogress = ({ loaded, total }) => {
    if (progress && loaded < total) progress.value = loaded / total;
    else progress?.removeAttribute("value");
  };
  request.onloadend = () => {
    setBusy(false);
    const next = request.getResponseHeader("Location");
    if (next) return location.assign(next);
    const { status, responseText } = request;
    showProblem(problemWith(status, request.getResponseHeader("X-Problem"), responseText), box);
    form.querySelector("details")?.setAttribute("open", "");
    box.scrollIntoView({ block: "nearest" });
  };
  showProblem("", box);
  setBusy(true);
  request.send(body);
}

// Signing in is left to the browser, so that it offers to remember the key.
on("submit", "form[method=post]:not(.sign-in)", (form, event) => {
  event.preventDefault();
  if (!form.dataset.confirm || confirm(form.dataset.confirm)) send(form);
});

function upload(form, files) {
  if (form.querySelector("button").disabled) return;
  chosenFiles.set(form, files);
  const others = files.length > 1 ? ` and ${(files.length - 1).toLocaleString()} more` : "";
  form.querySelector(".chosen").textContent = (files[0]?.[1] ?? "") + others;
  send(form);
}

on("change", ".drop input", (input) => {
  upload(
    input.form,
    [...input.files].map((file) => [file, file.webkitRelativePath || file.name]),
  );
  // So that choosing the same file again, once it is mended, is a change too.
  input.value = "";
});

async function filesUnder(entry) {
  const ask = (method, owner) => new Promise((...settle) => method.call(owner, ...settle));
  if (entry.isFile) return [[await ask(entry.file, entry), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await ask(reader.readEntries, reader)).length;) {
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
  return found.flat();
}

// Files may land anywhere on a page that shows a place for them.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, async (event) => {
    const zone = document.querySelector(".drop:not(details:not([open]) *)");
    const isForTaskList = event.target.matches?.("input[type=file]");
    if (!zone || isForTaskList || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : [[file, file.name]];
    });
    upload(zone.closest("form"), (await Promise.all(found)).flat());
  });
}
