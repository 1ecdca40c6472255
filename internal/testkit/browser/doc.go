// Package browser holds the tests that use the dashboard in Chromium, as the person on call does. Each
// plays on the local function's binary, and on the Lambda's behind the events of a Function URL.
//
//	go test -tags peers ./internal/testkit/browser
//
// Add -screenshots FOLDER for a picture of each page.
package browser
