package graph

import (
	"github.com/99designs/gqlgen/graphql"

	"github.com/kurirhq/kurir/domain"
)

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func pageRequest(first *int, after *string) domain.PageRequest {
	return domain.PageRequest{Limit: first, Cursor: orZero(after)}
}

// given sets a field of a new object, unless it is null or absent.
func given[T any](p *T) domain.Change[T] { return domain.Change[T]{Set: p != nil, Value: p} }

// change leaves alone a field that is absent, and restores the default of one that is null.
func change[T any](field graphql.Omittable[*T]) domain.Change[T] {
	return domain.Change[T]{Set: field.IsSet(), Value: field.Value()}
}

func listChange[T any](field graphql.Omittable[[]T]) domain.Change[[]T] {
	return domain.Change[[]T]{Set: field.IsSet(), Value: listOrNil(field.Value())}
}

func listOrNil[T any](list []T) *[]T {
	if list == nil {
		return nil
	}
	return &list
}
