// Loaded before dynalite, so that it outlives a caller that hangs up in mid-request, as a killed function
// does. Left alone, dynalite throws that request's error, and exits with every table.
const { subscribe } = require('node:diagnostics_channel')

subscribe('http.server.request.start', ({ request }) => {
  // dynalite adds its listener in this turn. With none, Node drops the request quietly.
  process.nextTick(() => request.removeAllListeners('error'))
})
