package commands

import (
	"context"

	"github.com/kurirhq/kurir/domain"
)

var errUnknownKey = &domain.Error{Kind: domain.KindUnauthenticated, Code: "unauthenticated", Message: "the key is not one that this server knows, or it was revoked"}

// Authenticate returns whose key this is. Keys are compared by their hashes, so the time it takes says nothing of one.
func (s *Service) Authenticate(ctx context.Context, key string) (domain.Caller, error) {
	if err := s.catalog.stale(); err != nil {
		return domain.Caller{}, err
	}
	hash := domain.HashKey(key)
	if hash == domain.HashKey(s.cfg.AdminKey) {
		return domain.Caller{Name: "admin", Role: domain.RoleAdmin}, nil
	}
	known, ok := s.catalog.view().Keys[hash]
	if !ok { // Another node may have made it a moment ago.
		latest, err := s.catalog.update(ctx, nil)
		if err != nil {
			return domain.Caller{}, errCatalogStale
		}
		if known, ok = latest.Keys[hash]; !ok {
			return domain.Caller{}, errUnknownKey
		}
	}
	return known.Caller(), nil
}
