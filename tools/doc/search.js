// Searches the list in names.js. That is a script, since a page that is opened as a file may not fetch data.
"use strict";

const MostResults = 100;
const input = document.getElementById("search");
const results = document.getElementById("results");
const entries = names.map(([name, place, kind, url, summary, isOwn]) => ({name, place, kind, url, summary, isOwn}));

// Lower is better: the name itself, its beginning, any part of its path, and last its description.
function rank(entry, word) {
    const name = entry.name.toLowerCase();
    const last = name.split(/\.|::/).pop();
    const fits = [
        name === word,
        last === word,
        last.startsWith(word),
        name.includes(word),
        `${entry.place.toLowerCase()}::${name}`.includes(word),
        entry.summary.toLowerCase().includes(word),
    ];
    return fits.includes(true) ? fits.indexOf(true) : Infinity;
}

function find(query) {
    const words = query.toLowerCase().split(/\s+/);
    return entries
        .map((entry) => ({entry, score: words.reduce((sum, word) => sum + rank(entry, word), 0)}))
        .filter(({score}) => score < Infinity)
        .sort((a, b) => a.score - b.score || b.entry.isOwn - a.entry.isOwn ||
            b.entry.name.includes(query) - a.entry.name.includes(query) || a.entry.name.length - b.entry.name.length)
        .map(({entry}) => entry);
}

function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

function show() {
    const query = input.value.trim();
    results.hidden = query === "";
    document.querySelector("main").hidden = !results.hidden;
    if (results.hidden) return;
    const found = find(query);
    const count = found.length === 1 ? "1 result" : `${found.length || "No"} results`;
    results.replaceChildren(
        element("h2", {}, `${count} for “${query}”${found.length > MostResults ? `; the best ${MostResults}` : ""}`),
        ...found.slice(0, MostResults).map((entry, position) => element(
            "a", {href: `./${entry.url}`, className: position === 0 ? "chosen" : "", onclick: close},
            element("code", {}, entry.name),
            element("span", {className: "kind"}, entry.place ? `${entry.kind} in ${entry.place}` : entry.kind),
            element("p", {}, entry.summary))));
    scrollTo(0, 0);
}

function close() {
    input.value = "";
    show();
}

function move(step) {
    const links = [...results.querySelectorAll("a")];
    const position = links.findIndex((link) => link.className === "chosen");
    if (!links[position + step]) return;
    links[position].className = "";
    links[position + step].className = "chosen";
    links[position + step].scrollIntoView({block: "nearest"});
}

// What a link leads to may be in a provide that is folded.
function unfoldTarget() {
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    target?.closest("details")?.setAttribute("open", "");
    target?.scrollIntoView();
}

const keysInSearch = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => input.value.trim() && results.querySelector(".chosen")?.click(),
    Escape: close,
};

addEventListener("keydown", (event) => {
    const action = event.target === input ? keysInSearch[event.key] : event.key === "/" && (() => input.focus());
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
});
addEventListener("hashchange", unfoldTarget);
input.addEventListener("input", show);
input.value = new URLSearchParams(location.search).get("search") ?? "";
show();
unfoldTarget();
