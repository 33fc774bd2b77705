// What Shiny's own controls do not do.

// Send a file to uploads.py. One that is too large is only named, so it is refused at once.
document.addEventListener("change", async ({ target: chooser }) => {
  const [file] = chooser.dataset.upload ? chooser.files : [];
  if (!file) return;
  const { upload, mostBytes } = chooser.dataset;
  const tab = Shiny.shinyapp.config.sessionId;
  const address = `upload/${tab}/${upload}/${file.size}?name=${encodeURIComponent(file.name)}`;
  try {
    await fetch(address, { method: "POST", body: file.size > mostBytes ? null : file });
    Shiny.setInputValue(upload, true, { priority: "event" });
  } catch {
    const html = "The file could not be sent. If another program has it open, close it there.";
    Shiny.notifications.show({ html, type: "warning", duration: null });
  }
  chooser.value = ""; // so that the same file can be chosen again once it is mended
});

// Make the frame of a report as tall as its content, so that the page has one scroll bar.
document.addEventListener(
  "load",
  ({ target: frame }) => {
    if (frame.tagName !== "IFRAME") return;
    const content = frame.contentDocument.documentElement;
    const fit = () => (frame.style.height = `${content.offsetHeight + 1}px`);
    new frame.contentWindow.ResizeObserver(fit).observe(content);
    fit();
    frame.closest(".job").scrollIntoView({ behavior: "smooth" });
  },
  true,
);

// Numbers and dates. What cannot be read is sent as false, lest it be taken for "no limit".
Shiny.inputBindings.register(
  Object.assign(new Shiny.InputBinding(), {
    find: (scope) => $(scope).find("input[type=number], input[type=date]"),
    getValue(box) {
      if (!box.value) return box.validity.badInput ? false : null;
      return box.type === "date" ? box.value : box.valueAsNumber;
    },
    getRatePolicy: () => ({ policy: "debounce", delay: 250 }),
    subscribe: (box, send) => $(box).on("input", () => send(true)).on("blur", () => send(false)),
  }),
);

// A calendar opens at the data's dates, and not at today's.
$(document).on("focus", "input[type=date]", ({ target: box }) => {
  ({ first: box.min, last: box.max } = document.querySelector(".in-use").dataset);
});

// On a phone, a question or a message can land below the edge of the screen.
$(document).on("shiny:value", "#data-reading", ({ target: output }) => {
  const reveal = () => output.querySelector(".questions h2, .problem")?.scrollIntoView({ block: "nearest" });
  setTimeout(reveal, 100);
});

// Stop vanishes once it is pressed, which would leave the keyboard nowhere.
$(document).on("click", ".stop", (event) => event.currentTarget.previousElementSibling.focus());
