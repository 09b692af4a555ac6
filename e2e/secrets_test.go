package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/datadir"
)

func TestRotationSignsWithBothSecretsUntilTheOldOneEnds(t *testing.T) {
	t.Parallel()
	acme, r := shared(t).tenant(t), newReceiver(t, answers(200))
	first := acme.register(r)
	rotate := func(fields ...string) endpoint {
		rotated := acme.act(first, "rotate-secret", fields...)
		r.trust(rotated.Secret)
		return rotated
	}
	// signsWith requires one signature by each secret, in order.
	signsWith := func(secrets ...endpoint) {
		t.Helper()
		acme.awaitDelivery(acme.publish().delivery(), "succeeded")
		hook := r.requests()[len(r.requests())-1]
		assert.Equal(t, fmt.Sprint(secrets[0].SecretVersion), hook.header.Get("webhook-secret-version"))
		signatures := strings.Fields(hook.header.Get("webhook-signature"))
		require.Len(t, signatures, len(secrets))
		for i, signature := range signatures {
			hook.header.Set("webhook-signature", signature)
			assert.True(t, hook.signedWith(secrets[i].Secret), "signature %d", i)
		}
	}
	signsWith(first)

	second := rotate()
	assert.NotEqual(t, first.Secret, second.Secret)
	assert.Equal(t, []int{2, 1}, []int{second.SecretVersion, second.PreviousSecretVersion})
	assert.Equal(t, 24*time.Hour, second.PreviousSecretExpiresAt.Sub(second.UpdatedAt))
	signsWith(second, first)

	third := rotate(`{"secret": "brought from another sender"}`)
	assert.Equal(t, "brought from another sender", third.Secret)
	signsWith(third, second)

	retired := acme.act(first, "retire-secret")
	assert.Zero(t, retired.PreviousSecretVersion)
	assert.Empty(t, retired.Secret)
	signsWith(third)

	signsWith(rotate(`{"overlap_seconds": 0}`))

	fifth := rotate(`{"overlap_seconds": 1}`)
	until(t, "the overlap ends", func() bool { return acme.endpoint(first).PreviousSecretVersion == 0 })
	signsWith(fifth)
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--log-level=debug")
	acme, r := s.tenant(t), newReceiver(t, answers(200))
	brought, password, harmless := newMarker(), newMarker(), newMarker()
	creating := tenant{acme.with("Idempotency-Key", "once"), acme.id}
	ep := creating.register(r)
	acme.act(ep, "rotate-secret", `{"secret": `+quote(brought)+`}`)

	r.follow(func(w http.ResponseWriter, _ webhook) {
		http.Error(w, fmt.Sprint(harmless, " expected ", ep.Secret, " or ", brought), http.StatusUnauthorized)
	})
	excerpt := acme.awaitDelivery(acme.publish().delivery(), "failed").Attempts[0].ResponseExcerpt
	assert.Contains(t, excerpt, harmless)

	refusal := acme.patch(ep.path(), `{"url": `+quote(strings.Replace(r.url, "//", "//user:"+password+"@", 1))+`}`)
	refusal.refuses(422, "destination_refused", "url")
	assert.Contains(t, refusal.body, "headers")

	encoded := strings.TrimPrefix(ep.Secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	secrets := map[string]string{"the minted secret": encoded, "its key": string(key), "the brought secret": brought, "the password": password}
	require.NotEmpty(t, s.tablesWith(t, harmless), "the search must be able to find things")
	shown := fmt.Sprint(acme.everything(), refusal.body)
	for name, secret := range secrets {
		assert.NotContains(t, shown, secret, name)
		assert.Empty(t, s.tablesWith(t, secret), name)
	}

	s.stop(t)
	require.NotEmpty(t, s.filesWith(t, harmless), "the search must be able to find things")
	for name, secret := range secrets {
		assert.Empty(t, s.filesWith(t, secret), name)
		assert.NotContains(t, s.output(), secret, name)
	}
	for _, file := range []string{datadir.AdminKey, datadir.MasterKey} {
		key, err := s.readLine(file)
		require.NoError(t, err)
		assert.Equal(t, []string{file}, s.filesWith(t, key))
		assert.NotContains(t, s.output(), key, file)
	}
}
