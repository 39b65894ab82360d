#ifndef RUNCTL_CLIENT_SECRETS_H_
#define RUNCTL_CLIENT_SECRETS_H_

#include <string>

namespace runctl::client {

// Whether the file or folder has a name under which credentials are kept, or holds a private key.
bool IsSecret(const std::string& path);

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_SECRETS_H_
