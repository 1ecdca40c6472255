// Puts the Action's binary into the cache, from a release or from the checkout.
'use strict';

const { spawn } = require('node:child_process');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const RETRY_DELAYS_MS = [250, 1000];
const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;

// Unavailable is a download that did not arrive, as opposed to one that must not be trusted.
class Unavailable extends Error {
  constructor(url, cause, { mayPass = false, status } = {}) {
    super(`Cannot download ${url}: ${cause}`);
    Object.assign(this, { mayPass, status });
  }
}

// reserve returns the first of the targets that can be written, and an empty folder beside it.
// If there is none, the binary goes to a temporary folder that no other user can reach.
function reserve(targets) {
  for (const target of targets) {
    try {
      fs.mkdirSync(path.dirname(target), { recursive: true });
      return { target, scratch: fs.mkdtempSync(`${target}-`) };
    } catch (error) {
      console.log(`Cannot keep the binary in ${path.dirname(target)} (${error.code}).`);
    }
  }
  const target = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'indexgate-')), path.basename(targets[0]));
  return { target, scratch: fs.mkdtempSync(`${target}-`) };
}

// place has write make a file, which appears at one of the targets whole or not at all.
async function place(targets, write) {
  const { target, scratch } = reserve(targets);
  try {
    const file = path.join(scratch, path.basename(target));
    await write(file);
    try {
      fs.renameSync(file, target);
    } catch (error) {
      // Windows cannot replace the same binary once another job has placed and started it.
      if (!fs.existsSync(target)) throw error;
    }
    return target;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

function requireSecure(url) {
  const loopback = url.protocol === 'http:' && url.hostname === '127.0.0.1';
  if (url.protocol !== 'https:' && !loopback) {
    throw new Error(`Refusing to download from ${url.protocol}//${url.host}: a release must come over https.`);
  }
}

// useRunnersProxy makes fetch obey HTTPS_PROXY and NO_PROXY, as the runner and the binary do.
// Like them, it takes a proxy that is given with no scheme. Node has this from version 24.14.
function useRunnersProxy() {
  const env = { ...process.env };
  for (const name of ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY']) {
    if (env[name] && !env[name].includes('://')) env[name] = `http://${env[name]}`;
  }
  try {
    http.setGlobalProxyFromEnv?.(env);
  } catch {
    // Node's own message quotes the URL, which may hold a password.
    throw new Error('HTTPS_PROXY or HTTP_PROXY is not the URL of a proxy.');
  }
}

// get follows redirects itself, to hold each of them to https and to keep the headers from other hosts.
async function get(address, headers, cancelled) {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(TIMEOUT_MS)]);
  const lost = (error) => {
    cancelled.throwIfAborted();
    throw new Unavailable(address, error.cause?.code ?? error.message, { mayPass: true });
  };
  let url = new URL(address);
  const { origin } = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    requireSecure(url);
    const response = await fetch(url, { headers: url.origin === origin ? headers : {}, redirect: 'manual', signal }).catch(lost);
    const body = await response.arrayBuffer().catch(lost);
    if (response.ok) return Buffer.from(body);
    const { status } = response;
    if (status >= 400 || !response.headers.has('location')) {
      throw new Unavailable(address, `HTTP ${status}`, { status, mayPass: status >= 500 || status === 429 });
    }
    url = new URL(response.headers.get('location'), url);
  }
  throw new Unavailable(address, 'too many redirects');
}

async function getWithRetries(address, headers, signal) {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await get(address, headers, signal);
    } catch (error) {
      if (!error.mayPass) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
  return get(address, headers, signal);
}

// getAsset fetches a release's file. A private repository refuses its public address even with a token,
// and serves it through the API. The token goes only to the API of the GitHub that runs this job.
async function getAsset(url, token, signal) {
  try {
    return await getWithRetries(url, {}, signal);
  } catch (refusal) {
    const { origin, pathname } = new URL(url);
    const [, repository, tag, name] = pathname.match(/^\/([^/]+\/[^/]+)\/releases\/download\/([^/]+)\/([^/]+)$/) ?? [];
    if (![401, 403, 404].includes(refusal.status) || !repository || origin !== process.env.GITHUB_SERVER_URL) throw refusal;

    const advice = `If ${repository} is private, set the input github-token to a token that can read its contents`;
    if (!token) throw new Unavailable(url, `HTTP ${refusal.status}. ${advice}`);
    const ask = (resource, accept) =>
      getWithRetries(`${process.env.GITHUB_API_URL}/repos/${repository}/releases/${resource}`, { accept, authorization: `Bearer ${token}` }, signal).catch((error) => {
        throw error.status && !error.mayPass ? new Unavailable(url, `HTTP ${error.status}. ${advice}`) : error;
      });
    const release = JSON.parse(await ask(`tags/${tag}`, 'application/vnd.github+json'));
    const asset = release.assets.find((candidate) => candidate.name === name);
    if (!asset) throw refusal;
    return ask(`assets/${asset.id}`, 'application/octet-stream');
  }
}

// download stores a released binary at one of the targets, if it has the pinned checksum.
async function download({ url, sha256 }, token, targets, signal) {
  console.log(`Downloading ${url}`);
  useRunnersProxy();
  const binary = await getAsset(url, token, signal);
  const actual = createHash('sha256').update(binary).digest('hex');
  if (actual !== sha256) {
    throw new Error(`Refusing to run ${url}: its SHA-256 checksum is ${actual}, but this commit pins ${sha256}.`);
  }
  return place(targets, (file) => fs.writeFileSync(file, binary, { mode: 0o755, flush: true }));
}

// build compiles the checkout to one of the targets. withoutGo is the advice for a runner that has no Go.
function build({ root, goos, goarch, withoutGo }, targets, signal) {
  console.log('Building indexgate from source.');
  // The compiler has no use for the inputs' secrets, and the job's Go settings are meant for the job's own code.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('INPUT_')));
  Object.assign(env, { GOOS: goos, GOARCH: goarch, CGO_ENABLED: '0', GOFLAGS: '-mod=readonly', GOWORK: 'off', GOTOOLCHAIN: 'auto' });
  return place(targets, async (file) => {
    const args = ['build', '-trimpath', '-buildvcs=false', '-ldflags=-s -w', '-o', file, './action'];
    const go = spawn('go', args, { cwd: root, env, signal, stdio: 'inherit' });
    const [code] = await once(go, 'exit').catch((error) => {
      if (error.code !== 'ENOENT') throw error;
      throw new Error(`Go is needed to build indexgate, and is not on PATH. ${withoutGo}`);
    });
    if (code !== 0) throw new Error('Building indexgate failed: see the output of go build above.');
  });
}

module.exports = { build, download, Unavailable };
