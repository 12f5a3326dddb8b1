function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

for (const section of document.querySelectorAll("section[id]")) {
  const textContent = section.dataset.short ?? section.querySelector("h2").textContent;
  element("a", document.querySelector("nav div"), { href: `#${section.id}`, textContent });
}

for (const button of document.querySelectorAll(".copyable > button")) {
  button.onclick = async () => {
    getSelection().selectAllChildren(button.nextElementSibling);
    await navigator.clipboard.writeText(button.nextElementSibling.innerText);
    button.textContent = "Copied";
  };
}
