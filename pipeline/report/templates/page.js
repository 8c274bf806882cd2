const all = (selector) => [...document.querySelectorAll(selector)];
const unfold = () => all("details").forEach((part) => (part.open = true));

function reveal(address) {
  const section = document.getElementById(decodeURIComponent(address.slice(1)));
  if (!section) return;
  section.open = true;
  section.scrollIntoView();
}

// MLflow shows the page in a frame that cannot follow a link, save a file or use the clipboard's API.
const isFramed = window.self !== window.top;
document.body.classList.toggle("is-framed", isFramed);
for (const link of all("nav a")) {
  link.onclick = (event) => {
    const address = link.getAttribute("href");
    if (isFramed || address === location.hash) {
      event.preventDefault();
      reveal(address);
    }
  };
}
addEventListener("hashchange", () => reveal(location.hash));
for (const button of all("[data-copy]")) {
  const label = button.textContent;
  button.onclick = () => {
    const text = document.createElement("textarea");
    text.value = button.dataset.copy;
    button.parentNode.after(text);
    text.select();
    if (!document.execCommand("copy")) return; // it stays, selected, to be copied by hand
    text.remove();
    button.focus();
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  };
}
for (const button of all("[data-save]")) {
  button.onclick = () => {
    const link = document.createElement("a");
    link.href = button.dataset.file || button.closest("figure").querySelector("img").src;
    link.download = button.dataset.save;
    link.click();
  };
}

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.parentNode.classList.toggle("is-cut", target.scrollWidth > target.clientWidth + 1);
  }
});
all(".scroll").forEach((table) => widths.observe(table));

document.getElementById("unfold").onclick = unfold;
addEventListener("beforeprint", unfold);
reveal(location.hash);
