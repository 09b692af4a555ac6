package receiver_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/receiver"
)

func parse(t testing.TB, text string) receiver.Secret {
	t.Helper()
	secret, err := receiver.ParseSecret(text)
	require.NoError(t, err)
	return secret
}

// The vectors are those of the Standard Webhooks libraries.
func TestPublishedVectors(t *testing.T) {
	for _, v := range []struct {
		secret, id string
		timestamp  int64
		body, want string
	}{
		{"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, `{"test": 2432232314}`, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="},
		{"whsec_C2FVsBQIhrscChlQIMV+b5sSYspob7oD", "msg_27UH4WbU6Z5A5EzD8u03UvzRbpk", 1649367553, `{"email":"test@example.com","username":"test_user"}`, "v1,tZ1I4/hDygAJgO5TYxiSd6Sd0kDW6hPenDe+bTa3Kkw="},
	} {
		secret := parse(t, v.secret)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for range 8 {
					assert.Equal(t, "kept "+v.want, string(secret.AppendSignature([]byte("kept "), v.id, v.timestamp, []byte(v.body))))
				}
			})
		}
		wg.Wait()
	}
}

func TestStandardLibraryVerifies(t *testing.T) {
	minted := receiver.NewSecret()
	for name, c := range map[string]struct{ ours, theirs string }{
		"minted":     {minted, minted},
		"unpadded":   {strings.TrimRight(minted, "="), minted},
		"plain text": {"c2VjcmV0", "whsec_" + base64.StdEncoding.EncodeToString([]byte("c2VjcmV0"))},
	} {
		t.Run(name, func(t *testing.T) {
			body, now := []byte(`{"s": "a&b é"}`), time.Now().Unix()
			header := http.Header{}
			header.Set("webhook-id", "dlv_1")
			header.Set("webhook-timestamp", strconv.FormatInt(now, 10))
			header.Set("webhook-signature", string(parse(t, c.ours).AppendSignature(nil, "dlv_1", now, body)))

			verifier, err := standardwebhooks.NewWebhook(c.theirs)
			require.NoError(t, err)
			require.NoError(t, verifier.Verify(body, header))
			require.Error(t, verifier.Verify(append(body, ' '), header))
		})
	}
}

func TestNewSecret(t *testing.T) {
	assert.Regexp(t, `^whsec_[A-Za-z0-9+/]{43}=$`, receiver.NewSecret())
	other := receiver.NewSecret()
	assert.NotEqual(t, other, receiver.NewSecret())
}

func TestParseSecretRefusesWithoutQuoting(t *testing.T) {
	for _, text := range []string{"", "whsec_", "whsec_==", "whsec_hunter2!", "whsec_hunter2=x"} {
		_, err := receiver.ParseSecret(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSecretDoesNotPrint(t *testing.T) {
	secret := parse(t, "hunter2")
	assert.Equal(t, "[secret] [secret] [secret]", fmt.Sprintf("%v %s %#v", secret, secret, secret))
}

func BenchmarkAppendSignature(b *testing.B) {
	secret, body, dst := parse(b, receiver.NewSecret()), make([]byte, 1500), make([]byte, 0, 64)
	b.ReportAllocs()
	for b.Loop() {
		secret.AppendSignature(dst, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
	}
}
