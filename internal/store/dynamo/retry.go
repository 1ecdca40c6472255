package dynamo

import (
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A caller is waiting for its 202, so all the pauses of one request come to less than a second.
const (
	tries      = 5
	firstPause = 50 * time.Millisecond
)

var (
	readRetryer = retryOn(retry.DefaultRetryables...)
	// writeRetryer repeats only what DynamoDB certainly refused. Had a first try applied, a second
	// would fail its condition, and the caller would take its own write for someone else's.
	writeRetryer = retryOn(retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes})
)

func neverResend(o *dynamodb.Options) { o.Retryer = writeRetryer }

func retryOn(causes ...retry.IsErrorRetryable) *retry.Standard {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Retryables = causes
		o.MaxAttempts = tries
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(failures int, _ error) (time.Duration, error) {
			return rand.N(firstPause << max(failures-1, 0)), nil
		})
	})
}
