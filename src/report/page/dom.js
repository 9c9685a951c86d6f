// Builds elements. Strings become text nodes, so that nothing from the data is ever parsed as markup.

/** `tag` may have classes, as in "p.note". Children that are null, false or empty are left out. */
function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length > 0) node.className = classes.join(" ");
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

/** Keeps a line from breaking after the dashes of an option. */
function withFlags(text) {
  return text.split(/(--[a-z0-9-]{1,20})/).map((part, i) => (i % 2 === 1 ? el("span.flag", part) : part));
}

function button(label, onClick) {
  return Object.assign(el("button", label), { type: "button", onclick: onClick });
}

/** A row of buttons of which one is pressed. `choices` maps keys to labels, and the first starts out pressed. */
function switcher(name, choices, onChoice) {
  const group = el("div.switcher");
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", name);
  const press = (pressed) => {
    for (const other of group.children) other.setAttribute("aria-pressed", String(other === pressed));
  };
  for (const [key, label] of Object.entries(choices)) {
    group.append(
      button(label, (event) => {
        press(event.currentTarget);
        onChoice(key);
      }),
    );
  }
  press(group.firstChild);
  return group;
}

/** The columns whose indices are in `numeric` are aligned as numbers. */
function table(headings, rows, numeric = []) {
  const row = (tag, cells) => el("tr", cells.map((cell, i) => el(numeric.includes(i) ? `${tag}.number` : tag, cell)));
  const body = rows.map((cells) => row("td", cells));
  return el("div.scroll", el("table", el("thead", row("th", headings)), el("tbody", body)));
}

function card(title, caption, ...content) {
  return el("section.card", el("header", el("div", el("h2", title), caption && el("p.caption", caption))), content);
}

function wide(node) {
  node.classList.add("wide");
  return node;
}

function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size >= 1e12 || (size < 1e-4 && size > 0)) return value.toExponential(Math.min(digits, 3) - 1);
  const precision = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return (value || 0).toLocaleString("en-US", precision); // never "-0"
}

/** For axes: 1500000 as "1.5M". */
function shortNumber(value) {
  const size = Math.abs(value);
  if (size < 1e4 || size >= 1e15) return number(value, 5);
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 5 });
}

function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

function shortened(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}
