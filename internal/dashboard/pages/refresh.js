// Keeps the page current. It changes only what differs, so that the reader keeps their scroll
// position, their typing, their selection and whatever they have opened.
'use strict';
const refreshEvery = 15000, refreshLimit = 10000;
const banner = document.getElementById('not-current');
let currentAt = Date.now();

// The result of a control is shown once, and not again on a reload.
const address = new URL(banner.querySelector('a').href);
if (document.getElementById('done') || location.pathname !== address.pathname) history.replaceState(null, '', address);

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches('form:has(details[open])')) return; // The reader is confirming exactly this.
  for (const name of old.getAttributeNames()) {
    if (name !== 'open' && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const isContent = node => node.nodeType === Node.ELEMENT_NODE;
  const keyOf = node => node.nodeName + '#' + (isContent(node) ? node.id : '');
  const unused = new Map();
  for (const child of old.childNodes) {
    if (!unused.has(keyOf(child))) unused.set(keyOf(child), []);
    unused.get(keyOf(child)).push(child);
  }
  const children = [...fresh.childNodes].map(child => {
    const kept = unused.get(keyOf(child))?.shift();
    if (kept) update(kept, child);
    return kept ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  // Moving an element would take the focus from it, so text gives way to elements.
  let next = old.firstChild;
  for (const child of children) {
    while (next && isContent(child) && !isContent(next)) {
      next = next.nextSibling;
      (next ? next.previousSibling : old.lastChild).remove();
    }
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

// keepPlace makes a change without moving the first thing in view.
function keepPlace(change) {
  const inView = scrollY === 0 ? [] : [...document.querySelectorAll('main [id]')]
    .map(element => [element, element.getBoundingClientRect().top]).filter(([, top]) => top >= 0);
  change();
  const [anchor, top] = inView.find(([element]) => element.isConnected) ?? [];
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

async function fetchPage() {
  const response = await fetch(address, {signal: AbortSignal.timeout(refreshLimit)})
    .catch(() => { throw new Error('The function does not answer.'); });
  if (response.status === 401) throw new Error('You are no longer signed in.');
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  const headline = page.querySelector('#headline p');
  if (!headline || response.status >= 500) throw new Error(headline?.textContent ?? `The reply was ${response.status}, and not the dashboard.`);
  return page;
}

async function refresh() {
  if (document.hidden) return;
  try {
    const page = await fetchPage();
    currentAt = Date.now();
    keepPlace(() => {
      banner.hidden = true;
      document.getElementById('done')?.remove();
      update(document.querySelector('main'), page.querySelector('main'));
    });
  } catch (error) {
    const minutes = Math.round((Date.now() - currentAt) / 60000);
    const age = minutes < 1 ? 'less than a minute' : `${minutes} min`;
    keepPlace(() => {
      banner.firstChild.textContent = `This page is not up to date: it could not be refreshed, and is ${age} old. ${error.message}`;
      banner.hidden = false;
    });
  }
}

setInterval(refresh, refreshEvery);
document.addEventListener('visibilitychange', refresh);
addEventListener('online', refresh);
