// The Action's entry point: it finds the binary that matches this checkout, and runs it.
// Every step pays for what this file loads, so what only a cold cache needs is in sources.js and install.js.
'use strict';

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const COARSEST_FILE_TIME_MS = 2000;

const root = path.dirname(__dirname);
const goos = process.platform === 'win32' ? 'windows' : process.platform;
const goarch = process.arch === 'x64' ? 'amd64' : process.arch;
// The binary is kept in the tool cache. Where that cannot be written, the job's own folder keeps it for the job's other steps.
const caches = [process.env.RUNNER_TOOL_CACHE || path.join(require('node:os').homedir(), '.cache'), process.env.RUNNER_TEMP]
  .filter(Boolean)
  .map((folder) => path.resolve(folder, 'indexgate'));

// The token is for the download alone, so neither the compiler nor the binary gets it.
const githubToken = process.env['INPUT_GITHUB-TOKEN']?.trim();
delete process.env['INPUT_GITHUB-TOKEN'];

// stamp changes when a file is written, or a folder gains or loses an entry.
function stamp(name) {
  const { ino, size, mtimeMs, ctimeMs } = fs.statSync(`${root}/${name}`);
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

// identifySources returns the digest of the checkout's sources. It reads them only if one has been
// touched since the last step, because that would be a tenth of a warm step's time.
function identifySources() {
  const memo = path.join(caches[0], 'last-sources.json');
  try {
    const last = JSON.parse(fs.readFileSync(memo, 'utf8'));
    if (last.root === root && last.stamps.every(([name, was]) => stamp(name) === was)) return last.digest;
  } catch {
    // No memo, one that another job is writing, or a file that has gone.
  }
  const stamps = [];
  const digest = require('./sources.js').digest((name) => stamps.push([name, stamp(name)]));
  // A file that was written just now could be written again and keep its stamp.
  if (stamps.every(([name]) => Date.now() - fs.statSync(`${root}/${name}`).mtimeMs > COARSEST_FILE_TIME_MS)) {
    try {
      fs.mkdirSync(caches[0], { recursive: true });
      fs.writeFileSync(memo, JSON.stringify({ root, digest, stamps }));
    } catch {
      // A read-only cache may still hold the binary.
    }
  }
  return digest;
}

// pinnedAsset is this platform's released binary, if the release was built from these very sources.
function pinnedAsset(sources) {
  const file = `${__dirname}/release.json`;
  if (!fs.existsSync(file)) return undefined;
  const release = JSON.parse(fs.readFileSync(file, 'utf8'));
  return release.sources === sources ? release.binaries[`${goos}_${goarch}`] : undefined;
}

// cachePaths lists the places for a binary, the best first.
function cachePaths(identity) {
  return caches.map((cache) => path.join(cache, `${goos}_${goarch}`, identity, goos === 'windows' ? 'indexgate.exe' : 'indexgate'));
}

// findBinary returns a cached binary, after downloading or building it if need be.
async function findBinary(signal) {
  const sources = identifySources();
  const asset = pinnedAsset(sources);
  const released = asset ? cachePaths(`release-${asset.sha256}`) : [];
  const built = cachePaths(`source-${sources}`);
  const cached = [...released, ...built].find((file) => fs.existsSync(file));
  if (cached) return cached;

  const { build, download, Unavailable } = require('./install.js');
  let withoutGo = 'Use a release tag, or add actions/setup-go before this step.';
  if (asset) {
    try {
      return await download(asset, githubToken, released, signal());
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      annotate('warning', `${error.message}. Building the same sources instead.`);
      withoutGo = `${error.message}. Fix the download, or add actions/setup-go before this step.`;
    }
  }
  return build({ root, goos, goarch, withoutGo }, built, signal());
}

function annotate(level, message) {
  console.log(`::${level} title=indexgate::${message.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

// fail ends the step as the binary does when it cannot read the budget.
function fail(message) {
  process.exitCode = 1;
  annotate('error', message);
  if (process.env.GITHUB_OUTPUT) {
    const result = JSON.stringify({ allowed: false, reason: 'unknown', indexers: [] });
    fs.appendFileSync(process.env.GITHUB_OUTPUT, `allowed=false\nreason=unknown\nresult=${result}\n`);
  }
}

async function main() {
  let child, installing;
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => {
      installing?.abort();
      // On Windows the console tells the binary itself, and kill would leave it no time to write outputs.
      if (goos !== 'windows') child?.kill(name);
    });
  }
  try {
    const binary = await findBinary(() => (installing ??= new AbortController()).signal);
    installing?.signal.throwIfAborted();
    // No shell stands between, since some drop variables such as INPUT_MIN-REMAINING.
    child = spawn(binary, { stdio: 'inherit' });
    const code = await new Promise((resolve, reject) => {
      child.on('error', (error) => reject(new Error(`Cannot start ${binary} (${error.code}). Delete it, and run the step again.`)));
      child.on('exit', (code, signal) => (signal ? reject(new Error(`indexgate was ended by ${signal}.`)) : resolve(code)));
    });
    process.exit(code);
  } catch (error) {
    fail(!child && installing?.signal.aborted ? 'The step was cancelled before indexgate started.' : error.message);
  }
}

main();
