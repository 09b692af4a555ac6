package commands

import (
	"context"
	"maps"
	"slices"

	"github.com/kurirhq/kurir/domain"
)

// Keys lists the API keys that have not been revoked, newest first.
func (s *Service) Keys(ctx context.Context, caller domain.Caller, page domain.PageRequest) (domain.Page[domain.APIKey], error) {
	c, err := s.useCatalog(ctx, caller, domain.Administer, nil)
	if err != nil {
		return domain.Page[domain.APIKey]{}, err
	}
	return domain.Paginate(slices.Collect(maps.Values(c.Keys)), page)
}
