package fake

import "github.com/offbook-dev/offbook/agents/support/internal/auth"

// The fixture passwords are public, so hashing them slowly would protect nothing.
// Real ones need 600,000 rounds or more.
const rounds = 1000

// Logins returns the fixture customers' logins, by username. A password is the username and "-demo".
func Logins() (map[string]auth.Login, error) {
	logins := map[string]auth.Login{}
	for _, c := range customers {
		password, err := auth.HashPassword(c.username+"-demo", rounds)
		if err != nil {
			return nil, err
		}
		logins[c.username] = auth.Login{CustomerID: c.id, Name: c.name, Password: password}
	}
	return logins, nil
}
