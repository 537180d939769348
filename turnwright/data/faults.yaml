# What a failing tool returns.
# After a time-out nobody knows whether the call ran, so only reads get one.
timeouts:
  - {error: "Request timed out after 30 seconds."}
  - {error: "504 Gateway Timeout"}
  - {error: "Connection reset by peer."}
  - {error: {code: "DEADLINE_EXCEEDED", message: "The upstream service did not respond in time."}}
passing:
  - {error: "429 Too Many Requests", retry_after_seconds: 1}
  - {error: "Rate limit exceeded. The request was not processed."}
  - {error: "503 Service Unavailable. Please retry."}
  - {error: {code: "BUSY", message: "The service is busy and did not accept the request.", retryable: true}}
  - {error: "Too many requests are in progress. This one was not run."}
lasting:
  - {error: "The service is down for scheduled maintenance."}
  - {error: {code: "UNAVAILABLE", message: "This function is switched off during a system upgrade.", retryable: false}}
  - {error: "The backend is offline because of an outage."}
