// Package receiver is for those who receive webhooks from Kurir. It holds the
// one implementation of the Standard Webhooks signature, which Kurir itself
// signs with.
package receiver

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
)

// SecretPrefix marks a secret whose key is written in base64.
const SecretPrefix = "whsec_"

// keySize is SHA-256's output: a longer key adds no strength.
const keySize = 32

// Secret is an endpoint's signing key. It comes from [ParseSecret], and is safe
// for concurrent use. Keep it: signing is faster from the second time on.
type Secret struct {
	signers *signers
}

// NewSecret returns the text of a new random secret.
func NewSecret() string {
	key := make([]byte, keySize)
	rand.Read(key)
	return SecretPrefix + base64.StdEncoding.EncodeToString(key)
}

// ParseSecret reads a secret's text. After "whsec_" comes the key in base64,
// padded or not; any other text is itself the key. Errors never quote the text.
func ParseSecret(text string) (Secret, error) {
	key := []byte(text)
	if encoded, ok := strings.CutPrefix(text, SecretPrefix); ok {
		var err error
		if key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err != nil {
			return Secret{}, errors.New("what follows " + SecretPrefix + " is not standard base64")
		}
	}
	if len(key) == 0 {
		return Secret{}, errors.New("the key is empty")
	}
	return Secret{&signers{key: key}}, nil
}

// Format keeps the key out of logs, whatever the verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }
