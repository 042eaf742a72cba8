"""API keys on a server. These need the admin role."""

from suffice.client.resources import Records
from suffice.models.access import Key, NewKey, Role


class Keys(Records[Key, Key]):
    _path, _whole, _listed = "/v1/keys", Key, Key

    def create(self, name: str, role: Role = "viewer") -> NewKey:
        return self._http.post(NewKey, "/v1/keys", {"name": name, "role": role})

    def revoke(self, id: str) -> Key:
        return self._http.post(Key, f"/v1/keys/{id}/revoke")
