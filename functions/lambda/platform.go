package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"indexgate/internal/clock"
)

const (
	// replyTimeout ends a try on a connection that died while the instance was frozen.
	replyTimeout = 3 * time.Second

	// The role in template.yaml allows no other algorithm, and no longer life.
	assertionAlgorithm = "RS256"
	assertionSeconds   = 300
)

// platform is what Lambda gives the process.
type platform struct {
	getenv func(string) string
	// environ is every variable, as NAME=VALUE.
	environ []string
	clock   clock.Clock
	log     *slog.Logger
	// metrics is the log stream too: CloudWatch picks its lines out.
	metrics io.Writer
	// transport, if set, takes the place of the network.
	transport http.RoundTripper
}

func (p platform) setting(name string) string { return strings.TrimSpace(p.getenv(name)) }

// awsConfig reaches a service, named as in AWS_ENDPOINT_URL_NAME, with the region and keys in the
// environment. The SDK's own loader would slow the start to look for files that Lambda lacks.
func (p platform) awsConfig(service string) aws.Config {
	config := aws.Config{
		Region: p.getenv("AWS_REGION"),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{
				AccessKeyID:     p.getenv("AWS_ACCESS_KEY_ID"),
				SecretAccessKey: p.getenv("AWS_SECRET_ACCESS_KEY"),
				SessionToken:    p.getenv("AWS_SESSION_TOKEN"),
			}, nil
		}),
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.ResponseHeaderTimeout = replyTimeout
			// Over HTTP/2, the next try would use the same dead connection.
			t.Protocols = new(http.Protocols)
			t.Protocols.SetHTTP1(true)
			t.TLSClientConfig.NextProtos = []string{"http/1.1"} // The SDK has already put h2 there.
			t.MaxIdleConnsPerHost = t.MaxIdleConns              // A tick writes many records at once.
		}),
	}
	if p.transport != nil {
		config.HTTPClient = &http.Client{Transport: p.transport}
	}
	if endpoint := cmp.Or(p.getenv("AWS_ENDPOINT_URL_"+service), p.getenv("AWS_ENDPOINT_URL")); endpoint != "" {
		config.BaseEndpoint = &endpoint
	}
	return config
}

// assertion gets a token in which AWS vouches for the function's role, to trade for an Entra token.
func (p platform) assertion(ctx context.Context, audience string) (string, error) {
	reply, err := sts.NewFromConfig(p.awsConfig("STS")).GetWebIdentityToken(ctx, &sts.GetWebIdentityTokenInput{
		Audience:         []string{audience},
		SigningAlgorithm: new(assertionAlgorithm),
		DurationSeconds:  aws.Int32(assertionSeconds),
	})
	if err != nil {
		return "", fmt.Errorf("%w (it needs `aws iam enable-outbound-web-identity-federation`, once for the account)", err)
	}
	return aws.ToString(reply.WebIdentityToken), nil
}
