package dynamo

import (
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

const (
	// The pauses double from firstPause to longestPause. That is short enough for the writers of one
	// glob to use all the capacity that the partition has.
	firstPause   = 50 * time.Millisecond
	longestPause = 200 * time.Millisecond

	// A failure is tried for less than a second, because a caller is waiting for its reply.
	triesAfterFailure = 5
	// Throttling passes once the writes ahead are done, so it is tried for about half a minute,
	// unless the caller's deadline comes first.
	triesWhileThrottled = 300
)

var (
	throttled = retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}

	readRetryer = retryOn(retry.DefaultRetryables...)
	// writeRetryer repeats only what DynamoDB certainly refused. Had a first try applied, a second
	// would fail its condition, and the caller would take its own write for someone else's.
	writeRetryer = retryOn(throttled)
)

func neverResend(o *dynamodb.Options) { o.Retryer = writeRetryer }

func retryOn(causes ...retry.IsErrorRetryable) *retry.Standard {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Retryables = causes
		o.MaxAttempts = triesWhileThrottled
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(pauseAfter)
	})
}

// pauseAfter returns the pause before the next try, or the error if there is to be none.
func pauseAfter(failures int, err error) (time.Duration, error) {
	if failures >= triesAfterFailure && throttled.IsErrorRetryable(err) != aws.TrueTernary {
		return 0, err
	}
	doublings := min(max(failures-1, 0), triesAfterFailure)
	return rand.N(min(firstPause<<doublings, longestPause)), nil
}
