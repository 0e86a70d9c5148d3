"""Where a track is and how fast it moves: a constant-velocity Kalman filter on its centre."""

from dataclasses import dataclass

from dronespot.core.homography import Homography

# A larger object is nearer, so it crosses more pixels: each spread has a part per pixel of size.
_SPEED, _SPEED_PER_SIZE = 250.0, 6.0  # px/s, before anything is known
_FIRST_STEP = 10.0  # px a frame, likewise, however fast the frames come
_AGILITY, _AGILITY_PER_SIZE = 60.0, 3.0  # px/s by which the speed may drift in a second
_JITTER, _JITTER_PER_SIZE = 1.0, 0.06  # px by which a detection's centre is off


@dataclass
class Kalman:
    """Places are x + iy. Both axes are equally uncertain, so they share one covariance."""

    position: complex
    velocity: complex
    position_variance: float
    covariance: float
    velocity_variance: float

    @classmethod
    def at(cls, position: complex, size: float) -> "Kalman":
        return cls(position, 0, _jitter(size), 0, (_SPEED + _SPEED_PER_SIZE * size) ** 2)

    def predict(self, seconds: float, camera: Homography, size: float) -> None:
        if not self.covariance and seconds:
            self.velocity_variance = max(self.velocity_variance, (_FIRST_STEP / seconds) ** 2)
        self.velocity *= camera.turn(self.position)
        self.position = camera.point(self.position) + self.velocity * seconds
        drift = (_AGILITY + _AGILITY_PER_SIZE * size) ** 2 * seconds
        self.position_variance += seconds * (
            2 * self.covariance + seconds * (self.velocity_variance + drift / 3)
        )
        self.covariance += seconds * (self.velocity_variance + drift / 2)
        self.velocity_variance += drift

    def miss_variance(self, size: float) -> float:
        """Of the distance along one axis between the prediction and the next detection."""
        return self.position_variance + _jitter(size)

    def correct(self, position: complex, size: float) -> None:
        total = self.miss_variance(size)
        position_gain, velocity_gain = self.position_variance / total, self.covariance / total
        miss = position - self.position
        self.position += position_gain * miss
        self.velocity += velocity_gain * miss
        self.velocity_variance -= velocity_gain * self.covariance
        self.covariance *= 1 - position_gain
        self.position_variance *= 1 - position_gain


def _jitter(size: float) -> float:
    return (_JITTER + _JITTER_PER_SIZE * size) ** 2
