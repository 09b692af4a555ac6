// Package e2e tests the built binary as its users meet it: over HTTP, with the
// real ClickHouse, and HTTPS receivers on loopback.
//
// Every answer is checked against the OpenAPI document, and every webhook with
// the Standard Webhooks project's library. The harness_ files do that; the
// rest are the tests, a file a topic.
//
//	KURIR_TEST_RACE=1  builds the binary with the race detector
//	KURIR_TEST_SEED=N  repeats the random choices of a crash test
package e2e
