<script lang="ts">
  import decodeQR from 'qr/decode.js';
  import { t } from '../../i18n/index.svelte';
  import Notice from '../../ui/Notice.svelte';

  const LOOK_EVERY_MS = 200;
  const { onscan }: { onscan(text: string): void } = $props();
  const canvas = document.createElement('canvas');
  let error = $state(navigator.mediaDevices ? '' : t.cameraNeedsHttps);

  function read(video: HTMLVideoElement): string | undefined {
    const context = canvas.getContext('2d', { willReadFrequently: true });
    if (!context || !video.videoWidth) return undefined;
    canvas.width = video.videoWidth;
    canvas.height = video.videoHeight;
    context.drawImage(video, 0, 0);
    try {
      return decodeQR(context.getImageData(0, 0, canvas.width, canvas.height));
    } catch {
      // Most frames hold no code.
      return undefined;
    }
  }

  function film(video: HTMLVideoElement) {
    const camera = navigator.mediaDevices.getUserMedia({ video: { facingMode: 'environment' } }).then(
      (stream) => (video.srcObject = stream),
      () => void (error = t.noCamera),
    );
    const timer = setInterval(() => {
      const text = read(video);
      if (text) onscan(text);
    }, LOOK_EVERY_MS);
    return () => {
      clearInterval(timer);
      void camera.then((stream) => stream?.getTracks().forEach((track) => track.stop()));
    };
  }
</script>

{#if error}
  <Notice tone="warn">{error}</Notice>
{:else}
  <video autoplay muted playsinline aria-label={t.scan} {@attach film}></video>
{/if}

<style>
  video {
    width: 100%;
    aspect-ratio: 1;
    border-radius: var(--radius);
    background: #000;
    object-fit: cover;
  }
</style>
