package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// arnSuffix turns a secret setting into the one that names its secret in Secrets Manager.
const arnSuffix = "_ARN"

var secretSettings = [...]string{
	"INDEXGATE_TOKEN", "INDEXGATE_READ_TOKEN", "INDEXGATE_WEBHOOK_TOKEN", "INDEXGATE_NOTIFY_URL",
	"AZURE_SEARCH_API_KEY", "AZURE_CLIENT_SECRET",
}

// secrets has the value of each of secretSettings whose ARN is set.
type secrets [len(secretSettings)]string

// over returns an environment in which the secrets take the place of the plain settings.
func (s secrets) over(getenv func(string) string) func(string) string {
	return func(name string) string {
		for i, setting := range secretSettings {
			if setting == name && s[i] != "" {
				return s[i]
			}
		}
		return getenv(name)
	}
}

// vault reads secrets from Secrets Manager.
type vault struct {
	setting func(string) string
	client  func() *secretsmanager.Client
}

func newVault(p platform) vault {
	return vault{p.setting, sync.OnceValue(func() *secretsmanager.Client {
		return secretsmanager.NewFromConfig(p.awsConfig("SECRETS_MANAGER"))
	})}
}

// read fetches the secrets side by side. One that cannot be read keeps its known value, and is named
// in the error. With no ARN set it makes no request.
func (v vault) read(ctx context.Context, known secrets) (secrets, error) {
	var (
		failures [len(secretSettings)]error
		group    sync.WaitGroup
	)
	for i, setting := range secretSettings {
		arn := v.setting(setting + arnSuffix)
		if arn == "" {
			continue
		}
		group.Go(func() {
			value, err := v.value(ctx, arn)
			if err != nil {
				failures[i] = fmt.Errorf("read the secret of %s%s: %w", setting, arnSuffix, err)
				return
			}
			known[i] = value
		})
	}
	group.Wait()
	return known, errors.Join(failures[:]...)
}

func (v vault) value(ctx context.Context, arn string) (string, error) {
	reply, err := v.client().GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &arn})
	if err != nil {
		return "", err
	}
	if reply.SecretString == nil {
		return "", errors.New("it is binary, and must be plain text")
	}
	switch value := strings.TrimSpace(*reply.SecretString); {
	case value == "":
		return "", errors.New("it is empty")
	case strings.HasPrefix(value, "{"):
		return "", errors.New("it holds key/value pairs, and must be the value alone, as plain text")
	default:
		return value, nil
	}
}
