package rest

import (
	"crypto/sha256"
	"strings"

	"github.com/kurirhq/kurir/domain"
)

// keyring finds callers by their key's hash, so that the time a lookup takes says nothing of a key.
type keyring map[[sha256.Size]byte]domain.Caller

func newKeyring(adminKey string) keyring {
	return keyring{sha256.Sum256([]byte(adminKey)): {Name: "admin", Role: domain.RoleAdmin}}
}

func (k keyring) authenticate(authorization string) (domain.Caller, error) {
	cause := "the request needs the header Authorization: Bearer KEY"
	if scheme, key, ok := strings.Cut(authorization, " "); ok && strings.EqualFold(scheme, "Bearer") {
		if caller, known := k[sha256.Sum256([]byte(strings.TrimSpace(key)))]; known {
			return caller, nil
		}
		cause = "the key is not one that this server knows"
	}
	return domain.Caller{}, &domain.Error{Kind: domain.KindUnauthenticated, Code: "unauthenticated", Message: cause}
}
