-- Ends wrk's output with: requests, microseconds, the 99th percentile in microseconds, and failures.
function done(summary, latency)
    local errors = summary.errors
    local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(summary.requests, summary.duration, latency:percentile(99), failures)
end
