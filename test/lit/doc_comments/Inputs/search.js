// Types into the search of a site. The page is a stand-in with only what the script uses.
"use strict";

const assert = require("node:assert");
const fs = require("node:fs");
const vm = require("node:vm");

let visited;

class Element {
    children = [];
    listeners = {};
    append(...children) { this.children.push(...children); }
    replaceChildren(...children) { this.children = children; }
    addEventListener(name, listener) { this.listeners[name] = listener; }
    querySelectorAll(tag) { return this.children.filter((child) => child.tag === tag); }
    querySelector(selector) { return this.children.find((child) => `.${child.className}` === selector); }
    scrollIntoView() {}
    focus() { this.isFocused = true; }
    click() { visited = this.href; }
}

const [page, main, search, results] = Array.from({length: 4}, () => new Element());
const read = (name) => fs.readFileSync(`${process.argv[2]}/${name}`, "utf8");
vm.runInNewContext(read("names.js") + read("search.js"), {
    document: {
        getElementById: (id) => ({search, results})[id],
        querySelector: () => main,
        createElement: (tag) => Object.assign(new Element(), {tag}),
    },
    location: {search: "?search=circle", hash: ""},
    addEventListener: page.addEventListener.bind(page),
    scrollTo() {},
    URLSearchParams,
});

const shown = () => results.querySelectorAll("a").map((link) => link.children[0].children[0]);
const press = (key, target = search) => page.listeners.keydown({key, target, preventDefault() {}});
function type(text) {
    search.value = text;
    search.listeners.input();
    return shown();
}

assert.equal(shown()[0], "Circle");
assert.equal(type("GRÜ")[0], "grüße");
assert.equal(type("circle radius")[0], "Circle.radius");
assert.equal(type("jdl::json::encode")[0], "encode");
assert.deepEqual(type("sagt hallo"), ["grüße"]);
assert.equal(type("e").length, 100);
assert.deepEqual(type("(no such [thing"), []);

type("circle");
const second = results.querySelectorAll("a")[1];
["ArrowUp", "ArrowDown", "Enter"].forEach((key) => press(key));
assert.equal(visited, second.href);
assert(main.hidden && !results.hidden);
press("Escape");
assert(!main.hidden && results.hidden);
press("/", main);
assert(search.isFocused);
