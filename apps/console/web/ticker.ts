// A browser slows a hidden tab's timers to one a minute, but not those of a worker.
setInterval(() => postMessage(null), 2000);
