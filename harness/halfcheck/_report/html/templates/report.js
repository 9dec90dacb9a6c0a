// A link to something folded unfolds it. The page works without this.
function unfold(id) {
  const target = document.getElementById(id);
  for (let node = target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  target?.scrollIntoView();
}
addEventListener("click", (event) => unfold(event.target.closest("a")?.hash.slice(1)));
addEventListener("hashchange", () => unfold(location.hash.slice(1)));
unfold(location.hash.slice(1));
