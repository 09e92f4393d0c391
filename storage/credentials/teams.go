package credentials

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Team is one of a Vercel user's.
type Team struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
}

func isTeam(name string) bool {
	return name != "" && len(name) <= 128 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// Teams lists those of the Vercel sign-in.
func (s *SignIn) Teams(ctx context.Context) ([]Team, error) {
	now, err := s.Token(ctx, "")
	if err != nil {
		return nil, err
	}
	saved, _ := s.read() // it has just been read
	from, err := s.issuerOf(ctx, s.provider, saved)
	if err != nil {
		return nil, err
	}
	told, err := get[struct {
		Teams []Team `json:"teams"`
	}](ctx, s.oauth, from.teams, now.Secret)
	if err != nil {
		return nil, fmt.Errorf("the teams cannot be listed: %w", err)
	}
	return slices.DeleteFunc(told.Teams, func(t Team) bool { return !isTeam(cmp.Or(t.ID, t.Slug)) }), nil
}

// UseTeam has requests billed to a team.
func (s *SignIn) UseTeam(team Team) error {
	return s.locked(func() error {
		saved, err := s.read()
		if err != nil || saved.AccessToken == "" {
			return cmp.Or(err, s.signedOut())
		}
		saved.TeamID, saved.TeamSlug = team.ID, team.Slug
		return s.save(saved)
	})
}
